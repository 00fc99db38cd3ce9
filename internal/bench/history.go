//go:build linux

package main

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"filippo.io/age"

	"gander/internal/storetest"
	"gander/store"
)

const passphrase = "a benchmark's passphrase"

// reopened is the history that every program reopens.
var reopened = storetest.Size{Conversations: 1, Messages: 2000}

// oneConversation has an image for every 20 messages, all in its first tenth.
func oneConversation(messages int) storetest.Size {
	return storetest.Size{Conversations: 1, Messages: messages, Images: messages / 20}
}

// manyConversations has the proportions of [storetest.Large].
func manyConversations(count int) storetest.Size {
	return storetest.Size{Conversations: count, Messages: 20 * count, Images: count / 2}
}

// plainHistory returns a data folder whose latest conversation has lastTitle,
// and ends with lastWord.
func (b *bench) plainHistory(size storetest.Size) string {
	return b.fixture(fmt.Sprintf("history-%d-%d-%d", size.Conversations, size.Messages, size.Images), func(dir string) {
		log.Printf("making a history of %+v", size)
		ctx, s := context.Background(), must(store.Open(dir, store.Options{}))
		defer s.Close()
		if ids := must(storetest.Fill(ctx, s, size)); len(ids) > 0 {
			c := must(s.Load(ctx, ids[len(ids)-1]))
			last := c.Messages[len(c.Messages)-1:]
			last[0].Parts[0].Text += " " + lastWord
			must(s.Commit(ctx, store.Change{Session: c.Session.ID, Messages: last, Update: func(s *store.Session) { s.Title = lastTitle }}))
		}
	})
}

// history is plainHistory, or its encrypted copy.
func (s *stage) history(size storetest.Size) string {
	plain := s.plainHistory(size)
	if !s.encrypt {
		return plain
	}
	return s.fixture(filepath.Base(plain)+"-encrypted", func(dir string) {
		check(os.CopyFS(dir, os.DirFS(plain)))
		check(store.Encrypt(context.Background(), dir, passphrase, nil))
		cheapenKey(dir)
	})
}

// cheapenKey locks a history's key again with next to no work, which takes the
// second that a passphrase costs by design out of every figure.
func cheapenKey(dir string) {
	db := must(sql.Open("sqlite3", filepath.Join(dir, "gander.db")))
	defer db.Close()
	var locked []byte
	check(db.QueryRow(`SELECT key FROM encryption`).Scan(&locked))
	key := must(age.Decrypt(bytes.NewReader(locked), must(age.NewScryptIdentity(passphrase))))
	cheap := must(age.NewScryptRecipient(passphrase))
	cheap.SetWorkFactor(1)
	var file bytes.Buffer
	w := must(age.Encrypt(&file, cheap))
	must(io.Copy(w, key))
	check(w.Close())
	must(db.Exec(`UPDATE encryption SET key = ?`, file.Bytes()))
}

// copyHistory gives gander a history of its own to change.
func (s *stage) copyHistory(size storetest.Size) {
	check(os.RemoveAll(s.data()))
	check(os.CopyFS(s.data(), os.DirFS(s.history(size))))
	flush(s.data())
}

// shareHistory gives gander a history that is too large to copy for each run.
func (s *stage) shareHistory(size storetest.Size) {
	check(os.RemoveAll(s.data()))
	check(os.Symlink(s.history(size), s.data()))
}

// forgetPreviews removes what gander has cached beside the originals.
func (s *stage) forgetPreviews() {
	for _, variant := range must(filepath.Glob(filepath.Join(s.data(), "attachments", "*", "*.*"))) {
		check(os.Remove(variant))
	}
}

// conversation returns the latest conversation of a history.
func (b *bench) conversation(size storetest.Size) store.Conversation {
	ctx, s := context.Background(), must(store.Open(b.plainHistory(size), store.Options{}))
	defer s.Close()
	return must(s.Load(ctx, must(s.Sessions(ctx, 1))[0].ID))
}
