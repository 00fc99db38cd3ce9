package claude

import "encoding/json"

// Closed returns a reply's schema with no properties allowed beyond those it
// names. Claude refuses a schema that does not say so for each object.
func Closed(schema json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(schema, &fields) != nil || fields == nil {
		return schema
	}
	if _, said := fields["additionalProperties"]; !said && fields["properties"] != nil {
		fields["additionalProperties"] = json.RawMessage("false")
	}
	for keyword, value := range fields {
		switch keyword {
		case "items":
			fields[keyword] = Closed(value)
		case "properties", "$defs", "definitions":
			var named map[string]json.RawMessage
			if json.Unmarshal(value, &named) == nil {
				for name, each := range named {
					named[name] = Closed(each)
				}
				fields[keyword], _ = json.Marshal(named)
			}
		case "anyOf", "allOf":
			var list []json.RawMessage
			if json.Unmarshal(value, &list) == nil {
				for i, each := range list {
					list[i] = Closed(each)
				}
				fields[keyword], _ = json.Marshal(list)
			}
		}
	}
	closed, _ := json.Marshal(fields)
	return closed
}
