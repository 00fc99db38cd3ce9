package store_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"gander/attach"
	"gander/store"
)

// bucket stands for a store of your own, such as one on S3. Test yours with
// the package gander/attach/storetest.
type bucket struct{ attach.Store }

func (b bucket) Save(ctx context.Context, ref attach.Ref, data []byte) error {
	fmt.Printf("uploading %d bytes for %s\n", len(data), ref.Session)
	return b.Store.Save(ctx, ref, data)
}

func (b bucket) DeleteForSession(ctx context.Context, session string) error {
	fmt.Println("removing everything for", session)
	return b.Store.DeleteForSession(ctx, session)
}

// The bytes of attachments can live anywhere. The documents stay in SQLite.
func Example_ownAttachmentStore() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "gander")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	history, err := store.Open(dir, store.Options{Files: bucket{attach.NewMemoryStore()}})
	if err != nil {
		log.Fatal(err)
	}
	defer history.Close()

	saved, err := history.Commit(ctx, store.Change{
		Session: "shopping",
		Create:  true,
		Files:   []store.NewFile{{Attachment: store.Attachment{Name: "list.txt"}, Data: []byte("oats, milk")}},
	})
	if err != nil {
		log.Fatal(err)
	}
	data, err := history.Bytes(ctx, saved.Attachments[0])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", data)
	if err := history.Delete(ctx, "shopping"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// uploading 10 bytes for shopping
	// oats, milk
	// removing everything for shopping
}
