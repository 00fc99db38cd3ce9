package session

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"gander/attach"
	"gander/providers"
	"gander/store"
)

// Conversation is one chat. It is safe for concurrent use: turns wait for each
// other, here and in other processes. Methods without a context do no I/O.
type Conversation struct {
	engine  *Engine
	history atomic.Pointer[History]
	live    atomic.Pointer[reply]
	files   fileCache

	// writing orders changes to the store and to history.
	writing  sync.Mutex
	revision int64 // of the store when history was last known to match it

	mu          sync.Mutex
	settings    store.Settings
	tools       []Tool
	told        map[string]bool // notices that need no repeating
	allowed     map[string]bool // guards' questions answered with Always
	ceilings    map[string]int  // by model: a size just under one it refused
	unreadable  map[int]string  // stored files that the last turn could not load
	undescribed []int
}

func (e *Engine) conversation(docs store.Conversation) *Conversation {
	c := &Conversation{
		engine: e, settings: docs.Session.Settings, revision: docs.Revision,
		told: map[string]bool{}, allowed: map[string]bool{}, ceilings: map[string]int{},
	}
	c.history.Store(newHistory(docs))
	return c
}

// ID identifies the conversation in the store.
func (c *Conversation) ID() string { return c.History().Session.ID }

// Engine is the engine that c belongs to.
func (c *Conversation) Engine() *Engine { return c.engine }

// History is the conversation as it is now.
func (c *Conversation) History() *History { return c.history.Load() }

// Live is the reply that is streaming, so far.
func (c *Conversation) Live() (store.Message, bool) {
	r := c.live.Load()
	if r == nil {
		return store.Message{}, false
	}
	return r.snapshot(), true
}

// Settings are the choices that the next turn will use.
func (c *Conversation) Settings() store.Settings {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.settings
}

// Configure changes the settings. The next turn stores them, and so does
// [Conversation.SaveSettings].
func (c *Conversation) Configure(edit func(*store.Settings)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit(&c.settings)
}

// SaveSettings stores the settings of a conversation that has begun.
func (c *Conversation) SaveSettings(ctx context.Context) error {
	if !c.History().Saved() {
		return nil
	}
	return c.commit(ctx, store.Change{Update: func(s *store.Session) { s.Settings = c.Settings() }})
}

// AddTool offers a tool in this conversation's later turns.
func (c *Conversation) AddTool(t Tool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tools = append(c.tools, t)
}

// Retention is the mode that an attachment of a kind gets by default.
func (c *Conversation) Retention(kind attach.Kind) store.Retention {
	chosen, policy := c.Settings().Retention, c.engine.opts.Policy
	if kind == attach.KindImage || kind == attach.KindAudio {
		return cmp.Or(chosen, policy.Media, Drop)
	}
	return cmp.Or(chosen, policy.Documents, Keep)
}

// Model is the model that the next turn will use. If the settings name none,
// it picks the default and keeps to it.
func (c *Conversation) Model(ctx context.Context) (providers.Model, error) {
	_, model, err := c.resolve(ctx)
	return model, err
}

func (c *Conversation) resolve(ctx context.Context) (providers.Provider, providers.Model, error) {
	models := c.engine.opts.Models
	if c.Settings().Model == "" {
		id, err := c.engine.defaultModel(ctx)
		if err != nil {
			return nil, providers.Model{}, err
		}
		c.Configure(func(s *store.Settings) { s.Model = cmp.Or(s.Model, id) })
	}
	return models.Resolve(ctx, c.Settings().Model)
}

// Leave forgets the files that c holds in memory, don't-store ones included.
// Call it on moving to another conversation. c stays usable.
func (c *Conversation) Leave() { c.files.retain(nil, nil) }

// Refresh takes in what other processes have written.
func (c *Conversation) Refresh(ctx context.Context) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if !c.History().Saved() {
		return nil
	}
	db := c.engine.opts.Store
	revision, err := db.Revision(ctx, c.ID())
	if err != nil || revision == c.revision {
		return explainDeleted(err)
	}
	docs, err := db.Load(ctx, c.ID())
	if err != nil {
		return explainDeleted(err)
	}
	c.revision = docs.Revision
	c.history.Store(newHistory(docs))
	return nil
}

// commit writes a change and shows it in History.
func (c *Conversation) commit(ctx context.Context, change store.Change) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	done, err := c.write(ctx, change)
	if err == nil {
		c.history.Store(c.History().with(change, done))
	}
	return err
}

// checkpoint writes a reply that is still growing. History, which costs more
// to rebuild, catches up when the reply ends.
func (c *Conversation) checkpoint(ctx context.Context, m store.Message) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.write(ctx, store.Change{Messages: []store.Message{m}})
	return err
}

func (c *Conversation) write(ctx context.Context, change store.Change) (store.Committed, error) {
	change.Session, change.Create = c.ID(), !c.History().Saved()
	done, err := c.engine.opts.Store.Commit(ctx, change)
	// A longer step means that another process wrote too, so Refresh must load.
	if err == nil && (change.Create || done.Revision == c.revision+1) {
		c.revision = done.Revision
	}
	return done, explainDeleted(err)
}

func explainDeleted(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return ErrDeleted
	}
	return err
}
