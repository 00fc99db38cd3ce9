package theme

func builtIn(name string, dark bool) (Custom, bool) {
	if name == "dark" || name == "light" {
		name, dark = Default, name == "dark"
	}
	base := Custom{
		Accent: "#b45d0e", Reply: "#0f7b78", Muted: "#6b7280", Faint: "#c3c8d0",
		Good: "#2b7d3c", Warning: "#946200", Danger: "#c0353b", Link: "#2563b8", CodeBackground: "#f1f2f5",
		Keyword: "#8445b8", String: "#2b7d3c", Number: "#a8540f", Function: "#2563b8",
	}
	if dark {
		base = Custom{
			Accent: "#f2a65a", Reply: "#6cc5bd", Muted: "#8d95a3", Faint: "#454b57",
			Good: "#8ccb86", Warning: "#e5c36e", Danger: "#f0828a", Link: "#82b1f5", CodeBackground: "#23262e",
			Keyword: "#c59df0", String: "#a3d195", Number: "#efb37e", Function: "#82b1f5",
		}
	}
	pick := func(onDark, onLight Custom) (Custom, bool) {
		if dark {
			return onDark.over(base), true
		}
		return onLight.over(base), true
	}
	switch name {
	case Default, "auto":
		return base, true
	case "dusk":
		return pick(
			Custom{Accent: "#e79bd0", Reply: "#9fa8f7", Muted: "#9590ad", Faint: "#4a4660", CodeBackground: "#262336"},
			Custom{Accent: "#a83a86", Reply: "#4c52c4", Muted: "#6f6a88", Faint: "#cbc7dc", CodeBackground: "#f3f1f9"})
	case "ember":
		return pick(
			Custom{Accent: "#f58b66", Reply: "#e8c170", Muted: "#a39486", Faint: "#54493f", CodeBackground: "#2b2521", Keyword: "#f58b66", Function: "#e8c170"},
			Custom{Accent: "#bd4218", Reply: "#8a6400", Muted: "#7a6c5f", Faint: "#d6cbbf", CodeBackground: "#f7f2ec", Keyword: "#bd4218", Function: "#8a6400"})
	case "moss":
		return pick(
			Custom{Accent: "#b9d17a", Reply: "#7cc4a0", Muted: "#8c9a8e", Faint: "#434e46", CodeBackground: "#212824"},
			Custom{Accent: "#587512", Reply: "#1d7a52", Muted: "#66756a", Faint: "#c2cdc4", CodeBackground: "#eff4ef"})
	case "terminal":
		return Custom{
			Accent: "3", Reply: "6", Muted: "8", Faint: "8", Good: "2", Warning: "3", Danger: "1",
			Link: "4", Keyword: "5", String: "2", Number: "3", Function: "4",
		}, true
	case "mono":
		return Custom{}, true
	}
	return Custom{}, false
}
