// Package attach turns files into what a model can read, and keeps their bytes.
//
// A [File] is an attachment in memory. [Open] and [New] recognise it by its
// content, never by its name, and check it at once, so that an empty, cut-off
// or locked file is refused before it can enter a conversation:
//
//	f, err := attach.Open(ctx, "IMG_0001.HEIC")
//	if err != nil {
//		return err // names the file, the cause and the next step
//	}
//	defer f.Release()
//	images, err := f.Images(ctx, attach.Spec{MaxEdge: 1568})
//
// The original bytes are never changed. What a model gets is a [Rendition]: an
// upright, opaque sRGB JPEG or PNG with no metadata, made to fit a [Spec]. A
// File remembers its renditions, so asking early makes asking later free.
// [Info] holds enough to plan a prompt without the bytes, and [Restore] puts
// the two together again when they come back from a [Store].
//
// PDF, HEIC and AVIF are decoded in a child process, which is this same
// program started again. That needs no set-up: importing the package is
// enough. Cancelling a call's context kills the child and frees its memory.
//
// A File writes no content to disk. The only files it causes are the PDF
// engine's compiled code, under gander in the user's cache folder.
package attach
