package session

import (
	"cmp"
	"context"
	"io"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"gander/attach"
	"gander/attach/fetch"
	"gander/providers"
	"gander/store"
)

// The retention modes.
const (
	Drop  = store.Drop
	Keep  = store.Keep
	Never = store.Never
)

// Models finds models by the names that users type. The registry package
// provides one.
type Models interface {
	Resolve(ctx context.Context, id string) (providers.Provider, providers.Model, error)
	// Default picks a model for a conversation that names none.
	Default(ctx context.Context) (string, error)
	// SelfHosted reports whether the user runs id's provider. It does no I/O.
	SelfHosted(id string) bool
}

// Policy holds the defaults for attachments. Its zero value is gander's.
type Policy struct {
	// Media is the retention of images and audio, and Documents of the rest.
	Media, Documents store.Retention
	PDF              PDFMode
	Detail           providers.Detail
	// AllowPrivateURLs lets [Engine.Attach] fetch from private addresses.
	AllowPrivateURLs bool
	// PassURLs sends an image's https URL, not its bytes, where the provider
	// can fetch it.
	PassURLs bool
}

// NoDescriber is the [Options.Describer] that turns descriptions off.
const NoDescriber = "off"

// Options configure an Engine. Store and Models are required.
type Options struct {
	Store  *store.Store
	Models Models
	Policy Policy
	Guards []Guard
	// Tools are offered in every conversation.
	Tools []Tool
	// BeforeTurn returns more tools for the turn that is about to begin.
	BeforeTurn func(ctx context.Context, c *Conversation) ([]Tool, error)
	// MaxRounds caps the requests in one turn. Zero means 12.
	MaxRounds int
	// Describer is the model that describes dropped images. Empty means a
	// local vision model, if there is one.
	Describer string
	// Trace receives a JSON line for each request, round and tool call. The
	// lines hold no text and no file names.
	Trace io.Writer
}

// Engine opens conversations. It is safe for concurrent use.
type Engine struct {
	opts    Options
	trace   *tracer
	trusted *sync.Map // names of the tools that the user always allows
}

// New returns an Engine. It does no I/O.
func New(opts Options) *Engine {
	opts.MaxRounds = cmp.Or(opts.MaxRounds, 12)
	return &Engine{opts: opts, trace: &tracer{out: opts.Trace}, trusted: new(sync.Map)}
}

// Private returns an Engine like e whose conversations live only in memory.
func (e *Engine) Private() (*Engine, error) {
	memory, err := store.OpenMemory()
	if err != nil {
		return nil, err
	}
	private := *e
	private.opts.Store = memory
	return &private, nil
}

// Store is where e keeps its conversations, for listing and searching them.
func (e *Engine) Store() *store.Store { return e.opts.Store }

// Start begins a conversation. Nothing is stored until its first message.
func (e *Engine) Start(settings store.Settings) *Conversation {
	return e.conversation(store.Conversation{Session: store.Session{ID: store.NewID(), Settings: settings}})
}

// Open loads a stored conversation by its ID or a unique prefix of it.
func (e *Engine) Open(ctx context.Context, id string) (*Conversation, error) {
	found, err := e.opts.Store.Session(ctx, id)
	if err != nil {
		return nil, err
	}
	docs, err := e.opts.Store.Load(ctx, found.ID)
	if err != nil {
		return nil, err
	}
	return e.conversation(docs), nil
}

// Attach reads and checks a file, given its path or its http or https URL.
// The password is for a locked PDF, and is never stored.
func (e *Engine) Attach(ctx context.Context, source, password string) (Attachment, error) {
	var (
		a    Attachment
		data []byte
		err  error
	)
	name := source
	if fetch.IsURL(source) {
		name, data, err = fetch.Get(ctx, source, e.opts.Policy.AllowPrivateURLs)
		if e.opts.Policy.PassURLs && strings.HasPrefix(strings.ToLower(source), "https:") {
			a.URL = source
		}
	} else {
		data, err = readInTurn(ctx, source)
	}
	if err != nil {
		return Attachment{}, err
	}
	a.File, err = attach.New(ctx, name, data, password)
	return a, err
}

// reading admits two files at a time. Twenty dropped at once would each take a
// thread, and keys would wait behind them all.
var reading = semaphore.NewWeighted(2)

func readInTurn(ctx context.Context, path string) ([]byte, error) {
	if err := reading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer reading.Release(1)
	return attach.Read(path)
}
