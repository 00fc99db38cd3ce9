package session_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"log"

	"gander/attach"
	"gander/internal/testserver"
	"gander/providers/registry"
	"gander/session"
	"gander/store"
)

func check[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func photo(ctx context.Context) *attach.File {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 64, 48))); err != nil {
		log.Fatal(err)
	}
	return check(attach.New(ctx, "heron.png", data.Bytes(), "")) // or attach.Open(ctx, path)
}

// Send an image that the model sees for one turn.
func Example() {
	ctx := context.Background()
	engine := session.New(session.Options{
		Store:  check(store.OpenMemory()), // or store.Open(folder, store.Options{})
		Models: check(registry.New(registry.Config{})),
	})
	defer engine.Store().Close()

	chat := engine.Start(store.Settings{Model: "echo"}) // or "ollama/qwen3-vl"
	reply := check(chat.Send(ctx, session.Input{
		Text:        "What bird is this?",
		Attachments: []session.Attachment{{File: photo(ctx), Choices: store.Choices{Retention: session.Drop}}},
	}, session.Watcher{}))
	fmt.Println("reply:", reply.Status)

	next := check(chat.Plan(ctx, session.Input{Text: "Does it migrate?"}))
	for _, d := range next.Decisions {
		fmt.Println("next prompt:", session.Marker(d.Attachment), d.Reason)
	}
	// Output:
	// reply: complete
	// next prompt: [image: heron.png] dropped after its turn
}

// Add a tool, from a hook before each turn, that hands the model a picture as
// another round of the same turn.
func ExampleCall_Queue() {
	ctx := context.Background()
	model := testserver.Start() // a scripted stand-in, which calls the tool
	defer model.Close()
	model.Script(testserver.Call("hide_camera", "{}"), testserver.Say("A heron."))

	camera := session.Tool{
		Name:        "hide_camera",
		Description: "Take a photo from the bird hide.",
		Run: func(ctx context.Context, call *session.Call) (session.Input, error) {
			call.Queue(session.Input{Text: "Here is the photo.", Attachments: []session.Attachment{{File: photo(ctx)}}})
			call.EndRound()
			return session.Input{Text: "The photo follows."}, nil
		},
	}
	engine := session.New(session.Options{
		Store:  check(store.OpenMemory()),
		Models: check(registry.New(model.Config("openai"))),
		BeforeTurn: func(context.Context, *session.Conversation) ([]session.Tool, error) {
			return []session.Tool{camera}, nil
		},
	})
	defer engine.Store().Close()

	chat := engine.Start(store.Settings{Model: "test/vision"})
	check(chat.Send(ctx, session.Input{Text: "What is out there?"}, session.Watcher{Event: func(e session.Event) {
		switch e := e.(type) {
		case session.ToolDone:
			fmt.Println(e.Name+":", e.Digest)
		case session.Text:
			fmt.Println("model:", e)
		}
	}}))
	fmt.Println("images in the second round:", len(model.Requests()[1].Images()))
	// Output:
	// hide_camera: The photo follows.
	// model: A heron.
	// images in the second round: 1
}
