package ui

// unless is why if a command's need is not met.
func unless(met bool, why string) string {
	if met {
		return ""
	}
	return why
}

func begun(m *model) string {
	return unless(len(m.chat.conv.History().Branch) > 0, "there are no messages yet")
}

func idle(m *model) string { return unless(m.chat.job == nil, "wait for the reply, or stop it") }

func attached(m *model) string {
	return unless(m.chat.composer.Selected() != nil, "nothing is attached")
}

func wasText(m *model) string {
	return unless(m.chat.composer.Selected().Typed != "", "it did not come from text that fits the composer")
}

func pictured(m *model) string {
	return unless(m.chat.composer.Selected().Picture.Load != nil, "it is not an image or a PDF")
}

func isPDF(m *model) string {
	return unless(m.chat.composer.Selected().Info.Pages() > 0, "it is not a PDF")
}

func hasPersonas(m *model) string { return unless(len(m.opts.Personas) > 0, "the config has none") }

func onDisk(m *model) string {
	return unless(!m.chat.private, "an editor needs a file, and a private conversation writes none")
}
