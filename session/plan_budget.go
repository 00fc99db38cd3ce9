package session

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"gander/providers"
	"gander/store"
)

// A cost is a share of each thing that a request is limited in.
type cost struct{ tokens, bytes, images, pages int }

func (c cost) plus(d cost) cost {
	return cost{c.tokens + d.tokens, c.bytes + d.bytes, c.images + d.images, c.pages + d.pages}
}

func (c cost) minus(d cost) cost { return c.plus(cost{-d.tokens, -d.bytes, -d.images, -d.pages}) }

func (c cost) within(limit cost) bool {
	return c.tokens <= limit.tokens && c.bytes <= limit.bytes && c.images <= limit.images && c.pages <= limit.pages
}

// eases reports whether c has some of whatever total has too much of.
func (c cost) eases(total, limit cost) bool {
	return c.tokens > 0 && total.tokens > limit.tokens || c.bytes > 0 && total.bytes > limit.bytes ||
		c.images > 0 && total.images > limit.images || c.pages > 0 && total.pages > limit.pages
}

// lowered is limit with a third taken off whatever total exceeds.
func lowered(total, limit cost) cost {
	lower := func(have, most int) int {
		if have > most {
			return most - most/3
		}
		return most
	}
	return cost{lower(total.tokens, limit.tokens), lower(total.bytes, limit.bytes), lower(total.images, limit.images), lower(total.pages, limit.pages)}
}

const (
	bytesPerToken = 4
	partOverhead  = 4 // tokens that frame a part in a chat template
	unlimited     = math.MaxInt32
	usualReply    = 8192
)

// textCost counts the extra bytes of non-ASCII text twice, as tokenizers
// split such text more finely.
func textCost(s string) cost {
	return cost{tokens: (2*len(s)-utf8.RuneCountInString(s))/bytesPerToken + partOverhead, bytes: len(s)}
}

func sizedTextCost(bytes int) cost { return cost{tokens: bytes/bytesPerToken + 1, bytes: bytes} }

func (s *Scene) budget() int {
	context := cmp.Or(s.Model.Context, unlimited)
	return context - min(context/4, cmp.Or(s.MaxOutput, s.Model.MaxOutput, usualReply))
}

func (p *planner) limits() cost {
	l := p.Model.Limits
	return cost{p.plan.Budget, cmp.Or(l.RequestBytes, unlimited), cmp.Or(l.Images, unlimited), cmp.Or(l.PDFPages, unlimited)}
}

func (p *planner) overhead(system string) cost {
	total := textCost(system)
	for _, t := range p.Tools {
		total = total.plus(textCost(t.Name + t.Description + string(t.Schema)))
	}
	return total
}

// report is what this model said of an earlier prompt, if it can be compared.
func (p *planner) report(m *store.Message, model string) (store.Usage, bool) {
	return m.Usage, m.Usage.Estimate > 0 && m.Usage.Prompt > 0 && m.Model == model
}

// corrected adds to an estimate what the last one fell short by. The shortfall
// is not scaled up for a larger prompt, as it may be a fixed template.
func (p *planner) corrected(estimate int) int {
	model := p.Model.ID()
	for i := range slices.Backward(p.Branch) {
		if u, ok := p.report(&p.Branch[i], model); ok {
			return estimate + max(0, u.Prompt-u.Estimate)*min(estimate, u.Estimate)/u.Estimate
		}
	}
	return estimate
}

// targets gives, for each turn, the largest estimate that fits the budget as
// far as the reports before that turn show. It never rises along the branch,
// so what was trimmed stays trimmed.
func (p *planner) targets() map[string]int {
	budget, model := p.plan.Budget, p.Model.ID()
	target := budget
	targets := make(map[string]int, len(p.Branch)/2)
	for i := range p.Branch {
		m := &p.Branch[i]
		if _, ok := targets[m.Turn]; !ok {
			targets[m.Turn] = target
		}
		if u, ok := p.report(m, model); ok && u.Prompt > budget {
			target = min(target, budget*u.Estimate/u.Prompt)
		} else if ok {
			target = min(target, budget-u.Prompt+u.Estimate)
		}
	}
	targets[p.turn] = min(target, cmp.Or(p.Ceiling, target))
	return targets
}

// A trimmer makes room in a prompt, oldest first.
type trimmer struct {
	*planner
	total                cost
	attachments, results []int // items that could still be trimmed
	newest               int   // the item of the most recent attachment
	last                 int   // the last item that was trimmed
}

// fit trims the items to the model's limits. It replays the conversation turn
// by turn, and trims well below a limit whenever one is passed. So the start
// of the prompt changes rarely, and providers' caches survive, with no record
// kept of what was trimmed before.
func (p *planner) fit() error {
	items, limit, targets := p.plan.Items, p.limits(), p.targets()
	t := trimmer{planner: p, total: p.overhead(p.system(true)), last: -1}
	for i := range items {
		it := &items[i]
		t.total = t.total.plus(it.cost)
		sent := it.Decision != nil && it.Decision.Sent()
		if sent {
			t.newest = i
		}
		if sent && !it.pinned {
			t.attachments = append(t.attachments, i)
		} else if it.Result != nil && it.Decision == nil && !it.pinned && it.cost.bytes > len(clearedResult) {
			t.results = append(t.results, i)
		}
		if it.turn != "" && (i+1 == len(items) || items[i+1].turn != it.turn) {
			limit.tokens = targets[it.turn]
			t.makeRoom(limit)
		}
	}
	limit.tokens = targets[p.turn]
	t.makeRoom(limit)
	p.plan.target = limit.tokens
	if t.last >= 0 {
		p.plan.Trimmed = items[t.last].Message
	}
	if t.total.within(limit) {
		return nil
	}
	return p.planSummary(t.total, limit)
}

func (t *trimmer) makeRoom(limit cost) {
	if t.total.within(limit) {
		return
	}
	low := lowered(t.total, limit)
	t.attachments = t.trim(t.attachments, low, func(i int) bool { return i != t.newest })
	if !t.total.within(limit) {
		t.results = t.trim(t.results, low, func(int) bool { return true })
	}
	// The newest attachment goes last, and only if summarising text could not
	// make room instead.
	tokensOnly := t.total.within(cost{t.total.tokens, limit.bytes, limit.images, limit.pages})
	t.attachments = t.trim(t.attachments, limit, func(i int) bool {
		return !tokensOnly || t.plan.Items[i].cost.tokens > limit.tokens*3/4
	})
}

// trim shrinks queued items until the total is within limit, and returns the
// rest of the queue.
func (t *trimmer) trim(queue []int, limit cost, may func(int) bool) []int {
	return slices.DeleteFunc(queue, func(i int) bool {
		it := &t.plan.Items[i]
		if !it.cost.eases(t.total, limit) || !may(i) {
			return false
		}
		t.total = t.total.minus(it.cost)
		if it.Decision != nil {
			t.toMarker(it, Trimmed)
		} else {
			it.Part, it.cost = providers.Text(clearedResult), textCost(clearedResult)
		}
		t.total, t.last = t.total.plus(it.cost), max(t.last, i)
		return true
	})
}

// planSummary chooses how much history to summarise: enough to leave the
// prompt half full.
func (p *planner) planSummary(total, limit cost) error {
	var summary cost
	half := cost{limit.tokens / 2, limit.bytes / 2, limit.images, limit.pages}
	rest, items := total, p.plan.Items
	for i, it := range items {
		if it.turn == "" {
			summary = it.cost
			continue
		}
		if it.turn == p.turn {
			break
		}
		total = total.minus(it.cost)
		if !rest.within(half) && (i+1 == len(items) || items[i+1].turn != it.turn) {
			rest, p.plan.Summarize = total, it.Message
		}
	}
	if p.plan.Summarize != "" {
		total = total.minus(summary) // it will be written anew
	}
	total.tokens = p.corrected(total.tokens)
	return p.tooLarge(total)
}

func (p *planner) tooLarge(need cost) error {
	var problem string
	switch limit := p.limits(); {
	case need.images > limit.images:
		problem = fmt.Sprintf("it has %d images, and %s takes %d at a time. Remove some, or choose fewer pages", need.images, p.Model.ID(), limit.images)
	case need.pages > limit.pages:
		problem = fmt.Sprintf("it has %d pages, and %s takes %d at a time. Choose fewer pages", need.pages, p.Model.ID(), limit.pages)
	case need.bytes > limit.bytes:
		problem = fmt.Sprintf("it is %s, and %s takes %s at a time. Remove an attachment, or lower its detail", byteCount(need.bytes), p.Model.ID(), byteCount(limit.bytes))
	case need.tokens > limit.tokens:
		problem = fmt.Sprintf("it needs about %s tokens, and %s has room for %s. Send less or fewer pages, choose another model, or raise the model's context in the config",
			humanize.Comma(int64(need.tokens)), p.Model.ID(), humanize.Comma(int64(limit.tokens)))
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrTooLarge, problem)
}
