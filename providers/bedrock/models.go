package bedrock

import (
	"context"
	"net/url"
	"path"
	"slices"

	"gander/providers"
	"gander/providers/internal/catalog"
	"gander/providers/internal/wire"
)

// Model implements [providers.Provider]. It goes by the name, since Bedrock
// gives no limits and asking takes a permission that chatting does not.
func (p *Provider) Model(_ context.Context, name string) (providers.Model, error) {
	m, known := catalog.Lookup(p.runtime.Service, name)
	catalog.Bedrock(&m)
	m.ToolImages = known && m.Takes(providers.Image)
	return m, nil
}

type foundation struct {
	ModelID                    string
	InputModalities            []string
	OutputModalities           []string
	InferenceTypesSupported    []string
	ResponseStreamingSupported bool
}

// Models implements [providers.Provider]. It lists the models that can be
// called by their own IDs, then the inference profiles that the rest need.
func (p *Provider) Models(ctx context.Context) ([]providers.Model, error) {
	var list struct{ ModelSummaries []foundation }
	if err := p.control.Lookup(ctx, "foundation-models", nil, &list); err != nil {
		return nil, err
	}
	var models []providers.Model
	add := func(name string, f foundation) {
		if !f.ResponseStreamingSupported || !slices.Contains(f.OutputModalities, "TEXT") {
			return
		}
		m, _ := p.Model(ctx, name)
		if !slices.Contains(f.InputModalities, "IMAGE") {
			m = catalog.Restrict(m, providers.PDF)
		}
		models = append(models, m)
	}
	byID := map[string]foundation{}
	for _, f := range list.ModelSummaries {
		if byID[f.ModelID] = f; slices.Contains(f.InferenceTypesSupported, "ON_DEMAND") {
			add(f.ModelID, f)
		}
	}
	err := wire.Pages(func(token string) (string, error) {
		var page struct {
			NextToken                 string
			InferenceProfileSummaries []struct {
				InferenceProfileID string
				Models             []struct{ ModelARN string }
			}
		}
		query := url.Values{"maxResults": {"1000"}}
		if token != "" {
			query.Set("nextToken", token)
		}
		err := p.control.Lookup(ctx, "inference-profiles?"+query.Encode(), nil, &page)
		for _, profile := range page.InferenceProfileSummaries {
			if len(profile.Models) > 0 {
				add(profile.InferenceProfileID, byID[path.Base(profile.Models[0].ModelARN)])
			}
		}
		return page.NextToken, err
	})
	return models, err
}
