package ui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
)

type commandGroup struct {
	title    string
	commands []*command
}

// commandTable is the one source of keys, slash commands, the palette, hints
// and the key reference. It is built anew so that keys can be rebound in it.
func commandTable() []commandGroup {
	return []commandGroup{
		{"Conversations", conversationCommands()},
		{"Attaching", attachCommands()},
		{"An attachment in the composer", scoped(inAttachments, attachmentCommands())},
		{"A message", scoped(inMessages, messageCommands())},
		{"The model", modelCommands()},
		{"The screen", screenCommands()},
	}
}

func scoped(s scope, commands []*command) []*command {
	for _, c := range commands {
		c.scope = s
	}
	return commands
}

func keys(list string) []string { return strings.Fields(list) }

// do adapts a command that takes no argument and cannot fail at once.
func do(action func(*model)) func(*model, string) error {
	return func(m *model, _ string) error {
		action(m)
		return nil
	}
}

type needs = []func(*model) string

func conversationCommands() []*command {
	return []*command{
		{name: "new", title: "New conversation", keys: keys("ctrl+n"), run: do((*model).startStored)},
		{name: "conversations", title: "Switch conversation", keys: keys("ctrl+l"), run: do((*model).listConversations)},
		{name: "search", title: "Search all conversations", arg: "WORDS", keys: keys("ctrl+s"), run: (*model).searchAll},
		{name: "find", title: "Find in this conversation", arg: "WORDS", keys: keys("alt+/ f3"), needs: needs{begun}, run: (*model).find},
		{name: "gallery", title: "Browse stored images", arg: "WORDS", keys: keys("alt+g"), run: (*model).openGallery},
		{name: "private", title: "New private conversation, in memory", run: do((*model).startPrivate)},
		{name: "rename", title: "Rename this conversation", arg: "TITLE", needs: needs{begun}, run: (*model).renameCurrent},
		{name: "export", title: "Export as .md, .html, .json, .zip", arg: "FILE", needs: needs{begun, idle}, run: (*model).export},
		{name: "delete", title: "Delete this conversation", needs: needs{begun}, run: do((*model).deleteCurrent)},
	}
}

func attachCommands() []*command {
	return []*command{
		{name: "attach", title: "Attach a file or URL", arg: "PATH", keys: keys("ctrl+o"), run: (*model).attachCommand},
		{name: "paste", title: "Paste an image or file", keys: keys("ctrl+v alt+v"), run: do((*model).pasteClipboard)},
		{name: "screenshot", title: "Attach a screenshot", run: do((*model).screenshot)},
		{name: "camera", title: "Attach a photo from the camera", run: do((*model).camera)},
		{name: "again", title: "Show the model an image again", arg: "NUMBER", keys: keys("ctrl+g"), run: (*model).showAgain},
		{name: "view", title: "View an image or PDF, full screen", keys: keys("alt+i"), run: do((*model).viewPictures)},
	}
}

func attachmentCommands() []*command {
	one := needs{attached}
	return []*command{
		{name: "retention", title: "Change what is remembered of it", arg: "drop|keep|never", keys: keys("r space ctrl+r"), needs: one, run: (*model).setRetention},
		{name: "describe", title: "Describe it, for its marker", arg: "TEXT", keys: keys("d"), needs: one, run: (*model).describeItem},
		{name: "remove", title: "Remove it", keys: keys("x backspace delete"), needs: one, run: do((*model).removeItem)},
		{name: "unattach", title: "Turn it back into text", keys: keys("t alt+z"), needs: needs{attached, wasText}, run: do((*model).itemToText)},
		{name: "preview", title: "View it, full screen", keys: keys("v"), keyOnly: true, needs: needs{attached, pictured}, run: do((*model).viewPictures)},
		{name: "detail", title: "Set its detail", arg: "auto|low|high", keys: keys("l"), needs: needs{attached, pictured}, run: (*model).setDetail},
		{name: "pages", title: "Choose its pages", arg: "RANGE", keys: keys("p"), needs: needs{attached, isPDF}, run: (*model).setPages},
		{name: "pdf", title: "Choose how its pages are sent", arg: "auto|native|vision|text", keys: keys("m"), needs: needs{attached, isPDF}, run: (*model).setPDFMode},
		{name: "previous-attachment", title: "Select the previous one", keys: keys("left up"), keyOnly: true, run: do(func(m *model) { m.chat.composer.Step(-1) })},
		{name: "next-attachment", title: "Select the next one", keys: keys("right down"), keyOnly: true, run: do(func(m *model) { m.chat.composer.Step(1) })},
	}
}

func messageCommands() []*command {
	one, free := needs{begun}, needs{begun, idle}
	return []*command{
		{name: "edit", title: "Edit a message, as a new branch", keys: keys("e alt+e"), needs: free, run: do((*model).edit)},
		{name: "retry", title: "Retry a reply", keys: keys("r alt+r"), needs: free, run: do((*model).retry)},
		{name: "retry-with", title: "Retry with another model", keys: keys("m"), needs: free, run: do((*model).retryWith)},
		{name: "copy", title: "Copy a message as source text", keys: keys("c y alt+y"), needs: one, run: do((*model).copyMessage)},
		{name: "code", title: "Copy a code block", keys: keys("b alt+k"), needs: one, run: do((*model).copyCode)},
		{name: "fold", title: "Unfold thinking and tool calls", keys: keys("o space alt+o"), needs: one, run: do((*model).fold)},
		{name: "fork", title: "Fork into a new conversation", keys: keys("f"), needs: free, run: do((*model).fork)},
		{name: "delete-message", title: "Delete a message", keys: keys("x delete"), needs: free, run: do((*model).deleteMessage)},
		{name: "pictures", title: "View its images", keys: keys("v"), keyOnly: true, run: do((*model).viewPictures)},
		{name: "older", title: "Step to the older alternative", keys: keys("left h"), needs: free, run: do(func(m *model) { m.stepAlternative(-1) })},
		{name: "newer", title: "Step to the newer alternative", keys: keys("right l"), needs: free, run: do(func(m *model) { m.stepAlternative(1) })},
		{name: "previous-message", title: "Select the previous one", keys: keys("up k alt+up ctrl+up"), keyOnly: true, needs: one, run: do(func(m *model) { m.stepMessage(-1) })},
		{name: "next-message", title: "Select the next one", keys: keys("down j alt+down ctrl+down"), keyOnly: true, needs: one, run: do(func(m *model) { m.stepMessage(1) })},
	}
}

func modelCommands() []*command {
	return []*command{
		{name: "model", title: "Choose the model", arg: "PROVIDER/NAME", keys: keys("alt+m f2"), run: (*model).modelCommand},
		{name: "context", title: "See what the next request holds", keys: keys("alt+x"), run: do((*model).showContext)},
		{name: "compact", title: "Summarise older turns", needs: needs{begun, idle}, run: do((*model).compact)},
		{name: "pull", title: "Download an Ollama model", arg: "NAME", run: (*model).pullCommand},
		{name: "persona", title: "Take on a persona", arg: "NAME", needs: needs{hasPersonas}, run: (*model).setPersona},
		{name: "system", title: "Set the system prompt", arg: "TEXT", run: (*model).setSystem},
		{name: "temperature", title: "Set the temperature", arg: "NUMBER", run: (*model).setTemperature},
		{name: "limit", title: "Set the output limit", arg: "TOKENS", run: (*model).setLimit},
		{name: "thinking", title: "Set the thinking level", arg: "default|off|low|medium|high", run: (*model).setEffort},
		{name: "remember", title: "Set the retention of new files", arg: "default|drop|keep|never", run: (*model).setDefaultRetention},
	}
}

func screenCommands() []*command {
	return []*command{
		{name: "send", title: "Send", keys: keys("enter"), keyOnly: true, run: do((*model).send)},
		{name: "newline", title: "New line", keys: keys("ctrl+j shift+enter alt+enter"), keyOnly: true, run: do((*model).newline)},
		{name: "stop", title: "Stop the reply, or go back", keys: keys("esc"), keyOnly: true, run: do((*model).stop)},
		{name: "focus", title: "Go to attachments, messages, draft", keys: keys("tab"), keyOnly: true, run: do((*model).cycleFocus)},
		{name: "palette", title: "All commands", keys: keys("ctrl+p"), keyOnly: true, run: do((*model).showPalette)},
		{name: "page-up", title: "Scroll up", keys: keys("pgup"), keyOnly: true, run: do(func(m *model) { m.chat.view.Page(-1) })},
		{name: "page-down", title: "Scroll down", keys: keys("pgdown"), keyOnly: true, run: do(func(m *model) { m.chat.view.Page(1) })},
		{name: "top", title: "Go to the first message", keys: keys("ctrl+home"), run: do(func(m *model) { m.chat.view.Rewind() })},
		{name: "bottom", title: "Go to the last message", keys: keys("ctrl+end"), run: do(func(m *model) { m.chat.view.Follow() })},
		{name: "editor", title: "Write the message in $EDITOR", keys: keys("ctrl+x"), needs: needs{onDisk}, run: do((*model).openEditor)},
		{name: "theme", title: "Choose a theme", arg: "NAME", run: (*model).setTheme},
		{name: "mouse", title: "Release or take the mouse", keys: keys("alt+s"), run: do((*model).toggleMouse)},
		{name: "help", title: "List the keys", keys: keys("f1 alt+h"), run: do((*model).showHelp)},
		{name: "redraw", title: "Redraw the screen", run: do(func(m *model) { m.emit(tea.ClearScreen) })},
		{name: "suspend", title: "Suspend", keys: keys("ctrl+z"), run: do(func(m *model) { m.emit(tea.Suspend) })},
		{name: "quit", title: "Quit, keeping the draft", keys: keys("ctrl+c ctrl+q"), run: do(func(m *model) { m.emit(tea.Quit) })},
	}
}
