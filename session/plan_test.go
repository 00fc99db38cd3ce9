package session_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gander/attach"
	"gander/providers"
	"gander/session"
	"gander/store"
)

// A story builds a Scene, turn by turn.
type story struct{ session.Scene }

func newStory(context int, input ...providers.Modality) *story {
	return &story{session.Scene{Model: providers.Model{Provider: "p", Name: "m", Context: context, Input: input}}}
}

func text(s string) store.Part { return store.Part{Type: store.PartText, Text: s} }

func (s *story) attach(info attach.Info, mode store.Retention) store.Part {
	n := len(s.Attachments) + 1
	s.Attachments = append(s.Attachments, store.Attachment{Number: n, Name: fmt.Sprint("file", n), Info: info, Choices: store.Choices{Retention: mode}})
	return store.Part{Type: store.PartAttachment, Attachment: n}
}

func (s *story) image(mode store.Retention) store.Part {
	return s.attach(attach.Info{Kind: attach.KindImage, Width: 1200, Height: 900, Size: 300_000}, mode)
}

func (s *story) pdf(pageText ...int) store.Part {
	return s.attach(attach.Info{Kind: attach.KindPDF, Width: 612, Height: 792, Size: 90_000, PageText: pageText}, session.Keep)
}

func (s *story) user(parts ...store.Part) {
	id := fmt.Sprint("m", len(s.Branch))
	s.Branch = append(s.Branch, store.Message{ID: id, Turn: id, Role: store.User, Status: store.Complete, Parts: parts})
}

func (s *story) reply(parts ...store.Part) *store.Message {
	turn := s.Branch[len(s.Branch)-1].Turn
	s.Branch = append(s.Branch, store.Message{ID: fmt.Sprint("m", len(s.Branch)), Turn: turn, Role: store.Assistant, Status: store.Complete, Model: "p/m", Parts: parts})
	return &s.Branch[len(s.Branch)-1]
}

func (s *story) exchange(result ...store.Part) []store.Part {
	id := fmt.Sprint("call", len(s.Branch))
	return []store.Part{
		{Type: store.PartToolCall, CallID: id, Tool: "tool", Arguments: []byte("{}")},
		{Type: store.PartToolResult, CallID: id, Tool: "tool", Parts: result}, text("done"),
	}
}

func (s *story) plan(t *testing.T) *session.Plan {
	t.Helper()
	plan, err := s.Plan()
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func sent(plan *session.Plan) string {
	var numbers []int
	for _, d := range plan.Decisions {
		if d.Sent() {
			numbers = append(numbers, d.Attachment.Number)
		}
	}
	return fmt.Sprint(numbers)
}

func words(tokens int) store.Part { return text(strings.Repeat("word", tokens)) }

func cleared(plan *session.Plan) bool {
	return slices.ContainsFunc(plan.Items, func(it session.Item) bool { return strings.Contains(fmt.Sprint(it.Part), "cleared") })
}

func TestRoomIsMadeInOrder(t *testing.T) {
	for _, tc := range []struct {
		context            int
		sent               string
		cleared, summarize bool
	}{
		{16000, "[1 2 3]", false, false},
		{9000, "[3]", false, false},
		{6000, "[3]", true, false},
		{3000, "[3]", true, true},
	} {
		s := newStory(tc.context, providers.Image)
		s.Tools = []providers.Tool{{Name: "tool"}}
		s.user(s.image(session.Keep), words(1500))
		s.reply(s.exchange(words(2500))...)
		for range 2 {
			s.user(s.image(session.Keep))
			s.reply(text("ok"))
		}
		s.user(text("now"))
		plan := s.plan(t)
		if got := fmt.Sprint(sent(plan), cleared(plan), plan.Summarize != ""); got != fmt.Sprint(tc.sent, tc.cleared, tc.summarize) {
			t.Errorf("in %d tokens: sent, cleared and summarise are %s", tc.context, got)
		}
	}
}

func TestBytesAndCountsAreBudgeted(t *testing.T) {
	for name, limits := range map[string]providers.Limits{"bytes": {RequestBytes: 1_000_000}, "images": {Images: 5}} {
		s := newStory(1_000_000, providers.Image)
		s.Model.Limits = limits
		for range 6 {
			s.user(s.image(session.Keep))
			s.reply(text("ok"))
		}
		s.user(text("now"))
		plan := s.plan(t)
		if got := sent(plan); !strings.HasSuffix(got, "4 5 6]") || strings.HasPrefix(got, "[1") || !strings.Contains(plan.Notices[0], "file1") {
			t.Errorf("%s: sent %s, with the notices %q", name, got, plan.Notices)
		}
	}
}

func TestTrimmingComesInBatches(t *testing.T) {
	s := newStory(32768, providers.Image)
	changes, before := 0, ""
	for range 100 {
		s.user(s.image(session.Keep), text("look"))
		if plan := s.plan(t); plan.Trimmed != before {
			changes, before = changes+1, plan.Trimmed
		}
		s.reply(text("ok"))
	}
	if changes == 0 || changes > 12 {
		t.Errorf("the start of the prompt changed %d times in 100 turns", changes)
	}
}

func TestTheLargerOfEstimateAndReportCounts(t *testing.T) {
	for report, want := range map[int]int{200: 1000, 3000: 3000} {
		s := newStory(100_000)
		s.user(words(1000))
		s.reply(text("ok")).Usage = store.Usage{Prompt: report, Estimate: 1000}
		s.user(text("now"))
		if got := s.plan(t).Tokens; got < want || got > want+50 {
			t.Errorf("after a report of %d, the prompt counts as %d", report, got)
		}
	}
}

func TestPDFPlans(t *testing.T) {
	const T = 2000 // a page of text
	vision := []providers.Modality{providers.Image}
	for name, tc := range map[string]struct {
		input   []providers.Modality
		local   bool
		context int
		pages   []int
		want    string // method, image pages, omitted pages
		note    string
	}{
		"native":                  {[]providers.Modality{providers.PDF}, false, 99999, []int{T, 0}, "native [] []", ""},
		"vision":                  {vision, true, 99999, []int{T, 0, T, T}, "pages [1 2 3 4] []", ""},
		"long and local":          {vision, true, 99999, []int{T, 0, T, 0, T}, "pages [2 4] []", "with images of pages 2, 4"},
		"long and remote":         {vision, false, 99999, []int{T, 0, T, 0, T}, "pages [1 2 3 4 5] []", ""},
		"images would not fit":    {vision, false, 6000, []int{T, 0, T, T}, "pages [2] []", "would not fit"},
		"nor would all the scans": {vision, false, 6000, []int{T, 0, 0, 0, 0}, "pages [2 3] [4 5]", "pages 4-5 left out"},
		"no vision":               {nil, true, 99999, []int{T, 0, 0}, "pages [] [2 3]", "pages 2-3 left out"},
	} {
		s := newStory(tc.context, tc.input...)
		s.Model.Local = tc.local
		s.user(s.pdf(tc.pages...))
		plan := s.plan(t)
		form := plan.Decisions[0].Form
		notes := strings.Join(plan.Notices, "\n")
		if got := fmt.Sprint(form.Method, " ", form.ImagePages, form.Omitted); got != tc.want || !strings.Contains(notes, tc.note) || (notes == "") != (tc.note == "") {
			t.Errorf("%s: %s, with the notices %q", name, got, notes)
		}
	}
	s := newStory(99999)
	s.user(s.pdf(0, 0))
	_, err := s.Plan()
	if refused, ok := errors.AsType[*session.UnsupportedError](err); !ok || refused.Modality != providers.Image {
		t.Errorf("a scan for a model without vision gave %v", err)
	}
}

func TestWhatADocumentLosesIsSaid(t *testing.T) {
	s := newStory(99999)
	s.user(s.attach(attach.Info{Kind: attach.KindOffice, Size: 900, TextSize: 90, Artwork: true}, session.Keep))
	if notices := s.plan(t).Notices; len(notices) != 1 || !strings.Contains(notices[0], "pictures") {
		t.Errorf("the notices are %q", notices)
	}
}

func (s *story) randomParts(rng *rand.Rand) []store.Part {
	parts := []store.Part{words(1 + rng.IntN(1<<rng.IntN(11)))}
	for rng.IntN(3) == 0 {
		mode := []store.Retention{session.Drop, session.Keep, session.Keep, session.Never}[rng.IntN(4)]
		switch size := 1 + rng.IntN(1<<rng.IntN(21)); rng.IntN(7) {
		case 0:
			pages := make([]int, 1+rng.IntN(12))
			for i := range pages {
				pages[i] = rng.IntN(2) * rng.IntN(3000)
			}
			parts = append(parts, s.pdf(pages...))
		case 1:
			parts = append(parts, s.attach(attach.Info{Kind: attach.KindText, Size: int64(size / 64), TextSize: size / 64}, mode))
		case 2:
			parts = append(parts, s.attach(attach.Info{Kind: attach.KindAudio, Size: int64(size)}, mode))
		case 3:
			if len(s.Attachments) > 0 {
				parts = append(parts, store.Part{Type: store.PartAttachment, Attachment: 1 + rng.IntN(len(s.Attachments))})
			}
		default:
			parts = append(parts, s.attach(attach.Info{Kind: attach.KindImage, Width: 1 + rng.IntN(5000), Height: 1 + rng.IntN(9000), Size: int64(size)}, mode))
		}
	}
	return parts
}

func randomStory(rng *rand.Rand) *story {
	s := newStory(2048 << rng.IntN(7))
	for _, kind := range []providers.Modality{providers.Image, providers.Image, providers.PDF, providers.Audio} {
		if rng.IntN(3) > 0 {
			s.Model.Input = append(s.Model.Input, kind)
		}
	}
	s.Model.Local = rng.IntN(2) == 0
	s.Model.Limits = providers.Limits{Images: rng.IntN(12), RequestBytes: rng.IntN(4) << 20, PDFPages: rng.IntN(30)}
	if rng.IntN(2) == 0 {
		s.Tools = []providers.Tool{{Name: "look_again"}}
	}
	for range rng.IntN(40) {
		s.user(s.randomParts(rng)...)
		parts := []store.Part{words(1 + rng.IntN(300))}
		if rng.IntN(4) == 0 {
			parts = s.exchange(s.randomParts(rng)...)
		}
		reply := s.reply(parts...)
		if estimate := 1 + rng.IntN(s.Model.Context/2); rng.IntN(5) == 0 {
			reply.Usage = store.Usage{Estimate: estimate, Prompt: 1 + rng.IntN(2*estimate)}
		}
		if rng.IntN(10) == 0 {
			reply.Status = store.Failed
		}
	}
	for i := range s.Attachments {
		s.Attachments[i].Erased = rng.IntN(15) == 0
	}
	s.user(s.randomParts(rng)...)
	return s
}

// For any history and model, the plan fits the model's limits and accounts for
// every attachment, or the last message is refused.
func TestPlanProperties(t *testing.T) {
	outcomes := map[string]int{}
	for seed := range uint64(3000) {
		s := randomStory(rand.New(rand.NewPCG(seed, 1)))
		plan, err := s.Plan()
		for err == nil && plan.Summarize != "" {
			if slices.ContainsFunc(s.Summaries, func(old store.Summary) bool { return old.Through == plan.Summarize }) {
				t.Fatalf("seed %d: summarising makes no progress", seed)
			}
			s.Summaries = append(s.Summaries, store.Summary{Through: plan.Summarize, Text: "notes"})
			outcomes["summarised"]++
			plan, err = s.Plan()
		}
		if _, unsupported := errors.AsType[*session.UnsupportedError](err); unsupported || errors.Is(err, session.ErrTooLarge) {
			outcomes["refused"]++
			continue
		}
		if again, _ := s.Plan(); err != nil || !reflect.DeepEqual(plan, again) {
			t.Fatalf("seed %d: the plan is not a pure function: %v", seed, err)
		}
		if problem := s.checkLimits(plan) + s.checkDecisions(plan, outcomes); problem != "" {
			t.Fatalf("seed %d: %s", seed, problem)
		}
	}
	for _, outcome := range []string{"summarised", "refused", string(session.Trimmed), string(session.Kept), string(session.Unsupported), string(session.Repeated)} {
		if outcomes[outcome] < 20 {
			t.Errorf("too few stories reached %q: %v", outcome, outcomes)
		}
	}
}

func (s *story) checkLimits(plan *session.Plan) string {
	images, pages := 0, 0
	for _, d := range plan.Decisions {
		switch f := d.Form; {
		case f.Method == session.AsImage:
			images += len(d.Attachment.Info.Tiles(f.Spec))
		case f.Modality == providers.PDF:
			pages += len(f.Pages)
		default:
			images += len(f.ImagePages)
		}
	}
	over := func(have, limit int) bool { return limit > 0 && have > limit }
	if l := s.Model.Limits; over(plan.Tokens, plan.Budget) || plan.Budget < s.Model.Context*3/4 ||
		over(plan.Bytes, l.RequestBytes) || over(images, l.Images) || over(pages, l.PDFPages) {
		return fmt.Sprintf("%d tokens of %d, %d bytes, %d images and %d pages do not fit %+v", plan.Tokens, plan.Budget, plan.Bytes, images, pages, l)
	}
	return ""
}

func (s *story) checkDecisions(plan *session.Plan, outcomes map[string]int) string {
	var want, got []string
	for _, m := range s.Branch {
		for ref := range session.References(m.Parts) {
			want = append(want, fmt.Sprint(m.ID, "#", ref.Attachment))
		}
	}
	items := map[*session.Decision]session.Item{}
	for _, it := range plan.Items {
		items[it.Decision] = it
	}
	for _, d := range plan.Decisions {
		outcomes[string(d.Reason)]++
		a, current := d.Attachment, d.Message == s.Branch[len(s.Branch)-1].ID
		got = append(got, fmt.Sprint(d.Message, "#", a.Number))
		it, inPrompt := items[d]
		switch marker := fmt.Sprint(it.Part); {
		case current && !a.Erased && !d.Sent(), d.Sent() && (a.Erased || !current && a.Retention != session.Keep):
			return fmt.Sprintf("retention was not obeyed: %+v", d)
		case d.Sent() && d.Form.Modality != "" && !s.Model.Takes(d.Form.Modality):
			return fmt.Sprintf("the model cannot take %+v", d)
		case d.Sent() && a.Info.Kind == attach.KindPDF && len(d.Form.Pages)+len(d.Form.Omitted) != a.Info.Pages():
			return fmt.Sprintf("pages are unaccounted for: %+v", d)
		case inPrompt == (d.Reason == session.Summarized || d.Reason == session.InFailedTurn):
			return fmt.Sprintf("the prompt and the decision disagree: %+v", d)
		case inPrompt && !d.Sent() && (!strings.HasPrefix(marker, session.Marker(a)) || !strings.Contains(plan.System, "not visible")):
			return fmt.Sprintf("there is no marker for %+v", d)
		case a.Retention == session.Never && strings.Contains(marker, a.Name):
			return "a don't-store name is in " + marker
		case (d.Reason == session.Trimmed || d.Reason == session.Unsupported || len(d.Form.Omitted) > 0) && len(plan.Notices) == 0:
			return fmt.Sprintf("left out in silence: %+v", d)
		}
	}
	if !slices.Equal(got, want) {
		return fmt.Sprintf("decisions %v for references %v", got, want)
	}
	return ""
}

func BenchmarkPlan(b *testing.B) {
	for _, turns := range []int{500, 5000} {
		s := newStory(1<<30, providers.Image)
		for i := range turns {
			if s.user(words(100)); i%10 == 0 {
				s.Branch[len(s.Branch)-1].Parts = []store.Part{s.image(session.Drop)}
			}
			s.reply(words(200))
		}
		b.Run(fmt.Sprint(2*turns, " messages"), func(b *testing.B) {
			for b.Loop() {
				if _, err := s.Plan(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
