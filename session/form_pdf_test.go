package session_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"gander/providers"
	"gander/session"
)

func TestStampedScans(t *testing.T) {
	vision, all := []providers.Modality{providers.Image}, []int{1, 2, 3, 4, 5}
	for name, tc := range map[string]struct {
		input        []providers.Modality
		context      int
		mode         string
		scans        []int
		images, note string
	}{
		"all scans":    {vision, 99999, "", all, "[1 2 3 4 5]", ""},
		"some scans":   {vision, 99999, "", []int{2, 4}, "[2 4]", "with images of pages 2, 4"},
		"little room":  {vision, 6000, "", all, "[1 2 3]", "most of pages 4-5 left out"},
		"no vision":    {nil, 99999, "", []int{2}, "[]", "most of page 2 left out"},
		"text by name": {nil, 99999, "text", all, "[]", "most of pages 1-5 left out"},
		"refused":      {nil, 99999, "", all, "", ""},
	} {
		s := newStory(tc.context, tc.input...)
		s.Model.Local = true
		s.user(s.pdf(80, 80, 80, 80, 80))
		s.Attachments[0].Info.Pictured, s.Attachments[0].PDFMode = tc.scans, tc.mode
		if tc.images == "" {
			_, err := s.Plan()
			if refused, ok := errors.AsType[*session.UnsupportedError](err); !ok || refused.Modality != providers.Image {
				t.Errorf("%s: got %v", name, err)
			}
			continue
		}
		plan := s.plan(t)
		got, notes := fmt.Sprint(plan.Decisions[0].Form.ImagePages), strings.Join(plan.Notices, "\n")
		if got != tc.images || !strings.Contains(notes, tc.note) || (notes == "") != (tc.note == "") {
			t.Errorf("%s: images of %s, with the notices %q", name, got, notes)
		}
	}
}
