package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gander/attach"
	"gander/providers"
	"gander/store"
)

const (
	captionRequest = "Describe this image in one short sentence of at most 20 words. Reply with the sentence alone."
	standInRequest = "Describe this image for someone who cannot see it and must answer questions about it. " +
		"Be thorough and literal, and transcribe any text in it."
	captionLength = 200
)

func (c *Conversation) queueDescription(number int) {
	if needsCaption(c.History().Attachment(number)) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.undescribed = append(c.undescribed, number)
	}
}

func needsCaption(a store.Attachment) bool {
	return a.Stored() && a.Info.Kind == attach.KindImage && a.Retention == Drop && a.Description == "" && a.Caption == ""
}

// Undescribed reports whether [Conversation.Describe] has work to do.
func (c *Conversation) Undescribed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.undescribed) > 0
}

// Describe has a vision model caption the images that c's turns have dropped,
// so that their markers say more than a file name. If ctx is cancelled, the
// next call resumes. It uses a remote model only if [Options.Describer] names it.
func (c *Conversation) Describe(ctx context.Context) error {
	provider, model, ok := c.describer(ctx)
	for {
		c.mu.Lock()
		queue := slices.Clone(c.undescribed)
		c.mu.Unlock()
		if len(queue) == 0 {
			return nil
		}
		var err error
		if a := c.History().Attachment(queue[0]); ok && needsCaption(a) {
			err = c.caption(ctx, provider, model, a)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		c.mu.Lock()
		c.undescribed = slices.DeleteFunc(c.undescribed, func(n int) bool { return n == queue[0] })
		c.mu.Unlock()
		if err != nil {
			return err
		}
	}
}

func (c *Conversation) describer(ctx context.Context) (providers.Provider, providers.Model, bool) {
	models, configured := c.engine.opts.Models, c.engine.opts.Describer
	if configured == NoDescriber {
		return nil, providers.Model{}, false
	}
	usable := func(id string) (providers.Provider, providers.Model, bool) {
		provider, model, err := models.Resolve(ctx, id)
		// echo takes images, but is no model.
		return provider, model, err == nil && model.Takes(providers.Image) && model.Provider != "echo" && (model.Local || configured != "")
	}
	provider, model, ok := usable(cmp.Or(configured, c.Settings().Model))
	if ok || configured != "" {
		return provider, model, ok
	}
	id, err := models.Default(ctx)
	if err != nil {
		return nil, providers.Model{}, false
	}
	return usable(id)
}

func (c *Conversation) caption(ctx context.Context, provider providers.Provider, model providers.Model, a store.Attachment) error {
	file, err := c.file(ctx, a)
	if err != nil {
		return err
	}
	defer file.Release()
	g := gate{conv: c, model: model}
	text, err := g.describe(ctx, provider, file, captionRequest, 80)
	if err != nil {
		return err
	}
	caption := clip(strings.NewReplacer("[", "(", "]", ")").Replace(text), captionLength)
	return c.updateAttachment(ctx, a.Number, func(a *store.Attachment) {
		if a.Caption == "" {
			a.Caption, a.CaptionBy = caption, model.ID()
		}
	})
}

// StandIn has a vision model describe an image in detail, and returns that as
// a text attachment for a model without vision. A don't-store image gives a
// don't-store text.
func (c *Conversation) StandIn(ctx context.Context, a Attachment, model string, w Watcher) (Attachment, error) {
	provider, resolved, err := c.engine.opts.Models.Resolve(ctx, model)
	if err == nil && a.File == nil {
		a.File, err = c.File(ctx, a.Number)
	}
	if err != nil {
		return Attachment{}, err
	}
	g := gate{conv: c, watcher: w, model: resolved}
	text, err := g.describe(ctx, provider, a.File, standInRequest, 1500)
	if err != nil {
		return Attachment{}, err
	}
	var standIn Attachment
	if a.Retention == Never {
		standIn.Retention = Never
	}
	standIn.File, err = attach.New(ctx, a.File.Name()+", described.txt", []byte("An image, as described by "+model+":\n\n"+text), "")
	return standIn, err
}

func (g *gate) describe(ctx context.Context, provider providers.Provider, file *attach.File, request string, tokens int) (string, error) {
	scene := Scene{Model: g.model, Policy: g.conv.engine.opts.Policy}
	o := scene.offerImage(store.Attachment{Info: file.Info()}, false)
	r := rendering{file: file, form: o.form}
	if err := r.run(ctx); err != nil {
		return "", err
	}
	return g.complete(ctx, provider, "description", providers.Request{
		Messages: userSays(append(r.parts, providers.Text(request))...), MaxOutput: tokens, Tokens: o.cost.tokens + textCost(request).tokens,
	})
}
