package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"gander/attach"
	"gander/store"
)

const lookAgainName = "look_again"

func lookAgain() Tool {
	return Tool{
		Name: lookAgainName,
		Description: "See an image or PDF page from this conversation again, or zoom in on a region of it at full resolution. " +
			"Use it when you need something that you can no longer see or that is too small to read.",
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"attachment":{"type":"integer","description":"The attachment's number: 3 for #3."},` +
			`"region":{"type":"array","items":{"type":"number"},"minItems":4,"maxItems":4,"description":"[x0, y0, x1, y1] as fractions from 0 to 1, from the top left. Omit for the whole."},` +
			`"page":{"type":"integer","description":"A PDF's page, from 1."}},"required":["attachment"]}`),
		Run: runLookAgain,
	}
}

func runLookAgain(ctx context.Context, call *Call) (Input, error) {
	look, err := parseLook(call.Arguments)
	if err != nil {
		return Input{}, err
	}
	t := call.turn
	if err := t.conv.Refresh(ctx); err != nil { // it may have been erased meanwhile
		return Input{}, err
	}
	a := t.conv.History().Attachment(look.Attachment)
	switch {
	case look.Attachment < 1 || look.Attachment > t.intake.numbered:
		return Input{}, fmt.Errorf("there is no attachment #%d; the last is #%d", look.Attachment, t.intake.numbered)
	case a.Erased:
		return Input{}, fmt.Errorf("attachment #%d was erased, and cannot be seen again", a.Number)
	case !a.Stored():
		return Input{}, fmt.Errorf("attachment #%d was not stored, and cannot be seen again", a.Number)
	case !viewable(a):
		return Input{}, fmt.Errorf("attachment #%d is not an image or a PDF", a.Number)
	case a.Info.Kind == attach.KindImage:
		look.Page = 0
	case look.Page == 0:
		look.Page = chosenPages(a)[0]
	case look.Page < 1 || look.Page > a.Info.Pages():
		return Input{}, fmt.Errorf("attachment #%d has %s", a.Number, english.Plural(a.Info.Pages(), "page", ""))
	}
	// Cropping now turns a failure into the tool's result. Its message may name
	// the file, which must not be stored where erasing would not find it.
	d := &Decision{Attachment: a, Form: t.scene.offerCrop(a, look).form}
	key := payloadKey(a.Number, d.Form)
	if err := t.fill(ctx, &Plan{}, d, key); err != nil {
		t.gate.tellOnce(label(a) + ": " + err.Error())
		return Input{}, fmt.Errorf("attachment #%d cannot be read", a.Number)
	}
	t.payloads[key], call.look = d.Payload, &look
	return Input{}, nil
}

func parseLook(arguments json.RawMessage) (store.Part, error) {
	// Small models often quote numbers, which json.Number accepts.
	var args struct {
		Attachment, Page json.Number
		Region           []float64
	}
	err := json.Unmarshal(arguments, &args)
	number, numberErr := args.Attachment.Float64()
	if err != nil || numberErr != nil {
		return store.Part{}, errors.New(`the arguments must look like {"attachment": 1, "region": [0.5, 0, 1, 0.5], "page": 1}; only attachment is required`)
	}
	page, _ := args.Page.Float64() // zero if omitted
	look := store.Part{Type: store.PartAttachment, Attachment: int(number), Page: int(page), Region: attach.Region{0, 0, 1, 1}}
	if len(args.Region) == 0 {
		return look, nil
	}
	r := args.Region
	if len(r) != 4 || r[0] < 0 || r[1] < 0 || r[2] > 1 || r[3] > 1 || r[0] >= r[2] || r[1] >= r[3] {
		return store.Part{}, errors.New("region must be [x0, y0, x1, y1], as fractions from 0 to 1 with x0 < x1 and y0 < y1")
	}
	look.Region = attach.Region(r)
	return look, nil
}
