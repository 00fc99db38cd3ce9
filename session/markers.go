package session

import (
	"cmp"
	"fmt"

	"gander/attach"
	"gander/store"
)

const (
	markersNote = "Markers such as [image: …] stand for attachments that are not visible to you now. " +
		"If asked about something in one that its marker and this conversation do not say, " +
		"say that you can no longer see it. Do not guess."
	lookAgainNote = " Where a marker is followed by a number, as in #3, call " + lookAgainName + " with that number to see it."
	summaryLead   = "[Summary of the earlier conversation]\n"
	clearedResult = "[result cleared to save space]"
)

func noun(kind attach.Kind) string {
	if kind == attach.KindImage || kind == attach.KindAudio || kind == attach.KindPDF {
		return string(kind)
	}
	return "file"
}

// Marker is the text that stands in for an attachment that a model is not
// shown, such as "[image: heron.jpg]".
func Marker(a store.Attachment) string {
	description := cmp.Or(a.Description, a.Caption, a.Name)
	switch {
	case a.Erased:
		description = "erased"
	case a.Retention == Never:
		description = cmp.Or(a.Description, "not stored")
	}
	return fmt.Sprintf("[%s: %s]", noun(a.Info.Kind), description)
}

// label names an attachment in a message to the user.
func label(a store.Attachment) string {
	return cmp.Or(a.Name, fmt.Sprintf("%s #%d", noun(a.Info.Kind), a.Number))
}

// nameForModel withholds a don't-store file's name, which a model could
// repeat in a reply that is stored.
func nameForModel(a store.Attachment) string {
	if a.Retention == Never {
		return "attachment"
	}
	return a.Name
}

// viewable reports whether look_again can show an attachment.
func viewable(a store.Attachment) bool {
	return !a.Erased && a.Retention != Never && (a.Info.Kind == attach.KindImage || a.Info.Kind == attach.KindPDF)
}
