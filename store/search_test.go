package store_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"gander/store"
)

func TestMatching(t *testing.T) {
	tests := []struct{ query, text, want string }{
		{"her", "A grey Heron!", "Heron"},
		{"eron", "A grey heron", ""},
		{"heron grey", "A grey heron", "grey"},
		{"heron blue", "A grey heron", ""},
		{"CAFE", "un café noir", "café"},
		{"café", "un cafe\u0301 noir", "cafe\u0301"},
		{"strasse lodz", "Straße, Łódź", "Straße"},
		{"ΟΔΟΣ", "η οδός", "οδός"},
		{"istanbul", "İstanbul", "İstanbul"},
		{"abc", "ＡＢＣ", "ＡＢＣ"},
		{"東京", "私は東京都に住む", "東京"},
		{"東京", "京都の東", ""},
		{"東 京", "京都の東", "京"},
		{"カード", "ｶｰﾄﾞです", "ｶｰﾄﾞ"},
		{"カード", "カート", ""},
		{"go", "用Go写", "Go"},
		{"사진", "내사진을", "사진"},
		{"사진", "\u1109\u1161\u110c\u1175\u11ab", "\u1109\u1161\u110c\u1175\u11ab"},
		{"แมว", "รูปแมวดำ", "แมว"},
		{"किता", "एक किताब", "किताब"},
		{"🦆", "a🦆b", "🦆"},
		{"img_20", "IMG_2041.jpg", "IMG"},
		{`"grey`, "grey", "grey"},
		{"cat OR dog", "cat", ""},
		{"cat NOT dog", "not a cat, a dog", "not"},
		{"-cat* (words:", "cat words", "cat"},
		{"'; DROP TABLE slots --", "drop table slots", "drop"},
		{"=>", "a => b", "=>"},
		{"%", "anything", ""},
		{"internationalisation", "internationally", ""},
		{" ", "a b", ""},
	}
	for _, test := range tests {
		if start, end, _ := store.Matcher(test.query)(test.text); test.text[start:end] != test.want {
			t.Errorf("%q in %q matched %q, want %q", test.query, test.text, test.text[start:end], test.want)
		}
	}
	everyKind(t, func(t *testing.T, s *store.Store) {
		for _, test := range tests {
			must(s.Commit(t.Context(), store.Change{Session: "s", Create: true, Messages: []store.Message{message("m", "", test.text)}}))
			if hits := search(t, s, test.query); len(hits) != min(len(test.want), 1) {
				t.Errorf("%q in %q gave %d hits", test.query, test.text, len(hits))
			}
		}
	})
}

func TestMatcherStaysInsideAnyText(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	pieces := []string{"a", "B", " ", "é", "\u0301", "\ufe0f", "猫", "\xff", "\xe7", "\x00", "ﬁ", "½", "\u1109", "\u1161", "ﾞ", "ำ", "❤", "."}
	for range 20_000 {
		chosen := make([]string, 1+random.IntN(6))
		for i := range chosen {
			chosen[i] = pieces[random.IntN(len(pieces))]
		}
		text := strings.Join(chosen, "")
		start, end, ok := store.Matcher(text)(text)
		if ok != (strings.TrimSpace(text) != "") || ok && (start >= end || end > len(text)) {
			t.Fatalf("%+q in itself: %d, %d, %v", text, start, end, ok)
		}
	}
}

func TestWhereSearchLooks(t *testing.T) {
	everyKind(t, func(t *testing.T, s *store.Store) {
		must(s.Commit(t.Context(), sample("s", "w")))
		for query, want := range map[string][]string{
			"wtitle": {""}, "wq2": {"q2"}, "wa1result": {"a1"}, "wone.png": {"q1"}, "wtwodescr": {"q2"}, "wtwocaption": {"q2"},
			"typed": {"q3"}, "wa1thought": nil, "wsummary": nil, "wnever": nil,
		} {
			var got []string
			for _, hit := range search(t, s, query) {
				same(t, "title", hit.Session.Title, "wtitle")
				got = append(got, hit.Message)
			}
			same(t, query, got, want)
		}
		long := message("long", "", strings.Repeat("猫\n", 500)+"needle"+strings.Repeat("犬", 500))
		must(s.Commit(t.Context(), store.Change{Session: "s", Messages: []store.Message{long}}))
		snippet := search(t, s, "needle")[0].Snippet
		if !strings.Contains(snippet, "猫 needle犬") || !utf8.ValidString(snippet) || utf8.RuneCountInString(snippet) > 140 {
			t.Errorf("snippet %q", snippet)
		}
	})
}

// The history spans several shards, its times are in no order, and it is
// rewritten, erased from and compacted.
func TestSearchAgreesWithReadingEverything(t *testing.T) {
	everyKind(t, func(t *testing.T, s *store.Store) {
		ctx, random := t.Context(), rand.New(rand.NewPCG(4, 4))
		phrase := func(words int) (text string) {
			for range words {
				text += []string{"ka", "Lo", "mé", "猫", "犬"}[random.IntN(5)] + fmt.Sprint(random.IntN(30))[1:] + []string{" ", ""}[random.IntN(2)]
			}
			return text
		}
		times := random.Perm(4000)
		write := func(session, messages int) {
			change := store.Change{Session: fmt.Sprint("s", session), Create: true}
			for i := range messages {
				m := message(fmt.Sprint("m", i), "", phrase(6))
				m.Created, times = minute((times[0]+session*1000)*7+session), times[1:]
				change.Messages = append(change.Messages, m)
			}
			must(s.Commit(ctx, change))
		}
		for session := range 7 {
			write(session, 400)
		}
		for range 60 {
			write(random.IntN(7), 3)
		}
		check(t, s.DeleteMessages(ctx, "s4", "m1", "m200"))
		check(t, s.Delete(ctx, "s3"))
		check(t, s.Tidy(ctx))
		write(0, 3)

		var all []store.Message
		for _, session := range must(s.Sessions(ctx, 0)) {
			for _, m := range must(s.Load(ctx, session.ID)).Messages {
				m.ID = session.ID + m.ID
				all = append(all, m)
			}
		}
		slices.SortFunc(all, func(a, b store.Message) int { return cmp.Compare(b.Created.UnixNano(), a.Created.UnixNano()) })
		for i := range 12 {
			query := phrase(1 + i%3)
			var got, want []string
			for _, m := range all {
				if _, _, ok := store.Matcher(query)(m.Parts[0].Text); ok {
					want = append(want, m.ID)
				}
			}
			for _, hit := range search(t, s, query) {
				got = append(got, hit.Session.ID+hit.Message)
			}
			same(t, query, got, want)
		}

		count := 0
		for _, err := range s.Search(ctx, "k", 70) {
			check(t, err)
			must(s.Revision(ctx, "s0")) // the store is free during the loop
			count++
		}
		same(t, "limit", count, 70)
		stoppable, stop := context.WithCancel(ctx)
		defer stop()
		var last error
		for _, last = range s.Search(stoppable, "k", 0) {
			stop()
		}
		wantError(t, last, context.Canceled)
	})
}
