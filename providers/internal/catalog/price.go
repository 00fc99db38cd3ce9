package catalog

import (
	"regexp"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"gander/providers"
)

// price is the vendor's list price for exactly this model, or zero. A guess
// from a relative could be wrong tenfold.
func price(bare string) providers.Price { return prices()[undated(bare)] }

var snapshotSuffix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(-\d{4}-?\d\d-?\d\d|-latest)?(-v\d(:\d)?)?$`)
})

func undated(name string) string { return snapshotSuffix().ReplaceAllString(name, "") }

var prices = sync.OnceValue(func() map[string]providers.Price {
	all := map[string]providers.Price{}
	for _, vendor := range embedded.GetAll() {
		switch vendor.ID {
		case catwalk.InferenceProviderOpenAI, catwalk.InferenceProviderAnthropic, catwalk.InferenceProviderGemini:
			for _, m := range vendor.Models {
				all[undated(m.ID)] = listPrice(m)
			}
		default:
		}
	}
	return all
})

// listPrice tells catwalk's two cache prices apart by size, as it does not keep
// them in one order: a read costs less than fresh input, and a write more.
func listPrice(m catwalk.Model) providers.Price {
	p := providers.Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut, CacheRead: m.CostPer1MIn, CacheWrite: m.CostPer1MIn}
	for _, cached := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		if cached > 0 && cached != p.Output {
			p.CacheRead, p.CacheWrite = min(p.CacheRead, cached), max(p.CacheWrite, cached)
		}
	}
	return p
}
