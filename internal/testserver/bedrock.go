package testserver

import (
	"bytes"
	"errors"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"

	"gander/providers"
)

func (s *Server) routeBedrock(mux *http.ServeMux) {
	mux.Handle("POST /model/{model}/converse-stream", s.chat("bedrock", func(out *stream) format { return &bedrockFormat{stream: out} }))
	// The models are reached through inference profiles, as new ones are.
	mux.HandleFunc("GET /foundation-models", func(w http.ResponseWriter, _ *http.Request) {
		list := arr{}
		for _, m := range s.Models() {
			list = append(list, obj{
				"modelId": m.Name, "inputModalities": those(map[string]bool{"TEXT": true, "IMAGE": m.takes(providers.Image)}),
				"outputModalities": arr{"TEXT"}, "responseStreamingSupported": true, "inferenceTypesSupported": arr{"INFERENCE_PROFILE"},
			})
		}
		writeJSON(w, http.StatusOK, obj{"modelSummaries": list})
	})
	mux.HandleFunc("GET /inference-profiles", func(w http.ResponseWriter, r *http.Request) {
		models, next := page(s.Models(), r.FormValue("nextToken"))
		list := arr{}
		for _, m := range models {
			list = append(list, obj{"inferenceProfileId": m.Name, "models": arr{obj{"modelArn": "arn:aws:bedrock:us-east-1::foundation-model/" + m.Name}}})
		}
		writeJSON(w, http.StatusOK, obj{"inferenceProfileSummaries": list, "nextToken": next})
	})
}

type bedrockFormat struct {
	*stream
	index  int
	inText bool
}

func (f *bedrockFormat) decode(body node, r *Request) error {
	r.Temperature, r.MaxOutput = body.at("inferenceConfig", "temperature").float(), body.at("inferenceConfig", "maxTokens").int()
	if schema := body.at("outputConfig", "textFormat", "structure", "jsonSchema", "schema"); schema.set() {
		r.Schema = []byte(schema.str())
	}
	r.add(bedrockMessage("system", body.at("system"), r))
	for _, tool := range body.at("toolConfig", "tools").list() {
		r.addTool(tool.at("toolSpec", "name"), tool.at("toolSpec", "description"), tool.at("toolSpec", "inputSchema", "json"))
	}
	for _, n := range body.at("messages").list() {
		m := bedrockMessage(n.at("role").str(), n.at("content"), r)
		if len(m.Calls) > 0 && len(r.Tools) == 0 {
			return errors.New("toolConfig must be defined when using toolUse and toolResult content blocks")
		}
		if m.Text == "" && slices.ContainsFunc(n.at("content").list(), func(block node) bool { return block.at("document").set() }) {
			return errors.New("a text block must be included when using documents")
		}
		r.add(m)
	}
	return alternates(body.at("messages").list(), "content")
}

func bedrockMessage(role string, content node, r *Request) Message {
	m := Message{Role: providers.Role(role)}
	for _, block := range content.list() {
		m.addText(block.at("text").str())
		for field, prefix := range map[string]string{"image": "image/", "audio": "audio/", "document": "application/"} {
			if media := block.at(field); media.set() {
				m.addMedia(prefix+media.at("format").str(), media.at("source", "bytes").str(), media.at("name").str())
			}
		}
		if thought := block.at("reasoningContent", "reasoningText"); thought.set() {
			m.Thinking, m.Signature = thought.at("text").str(), thought.at("signature").str()
		}
		if call := block.at("toolUse"); call.set() {
			m.addCall(call.at("toolUseId"), call.at("name"), call.at("input").raw())
		}
		if answer := block.at("toolResult"); answer.set() {
			result := bedrockMessage("tool", answer.at("content"), r)
			result.CallID = answer.at("toolUseId").str()
			r.add(result)
		}
	}
	return m
}

func (f *bedrockFormat) refuse(status int, message string) {
	writeJSON(f.w, status, obj{"message": message})
}
func (f *bedrockFormat) overflow() string { return "Input is too long for requested model." }

// frame writes one message of AWS's binary event stream.
func (f *bedrockFormat) frame(kind, name string, payload obj) {
	m := eventstream.Message{Payload: marshal(payload)}
	m.Headers.Set(":message-type", eventstream.StringValue(kind))
	m.Headers.Set(":"+kind+"-type", eventstream.StringValue(name))
	m.Headers.Set(":content-type", eventstream.StringValue("application/json"))
	var b bytes.Buffer
	if err := eventstream.NewEncoder().Encode(&b, m); err != nil {
		panic(err)
	}
	f.write(b.Bytes())
}

func (f *bedrockFormat) fail(message string) {
	f.frame("exception", "modelStreamErrorException", obj{"message": message})
}

func (f *bedrockFormat) start(start obj) {
	f.frame("event", "contentBlockStart", obj{"contentBlockIndex": f.index, "start": start})
}

func (f *bedrockFormat) delta(delta obj) {
	f.frame("event", "contentBlockDelta", obj{"contentBlockIndex": f.index, "delta": delta})
}

func (f *bedrockFormat) stop() {
	f.frame("event", "contentBlockStop", obj{"contentBlockIndex": f.index})
	f.index++
}

func (f *bedrockFormat) begin(r Reply) {
	f.open("application/vnd.amazon.eventstream")
	f.frame("event", "messageStart", obj{"role": "assistant"})
	if r.Thinking != "" {
		f.delta(obj{"reasoningContent": obj{"text": r.Thinking}})
		f.delta(obj{"reasoningContent": obj{"signature": r.Signature}})
		f.stop()
	}
}

func (f *bedrockFormat) text(text string) {
	f.inText = true
	f.delta(obj{"text": text})
}

func (f *bedrockFormat) end(r Reply) {
	if f.inText {
		f.stop()
	}
	for _, image := range r.Images {
		f.start(obj{"image": obj{"format": "png"}})
		f.delta(obj{"image": obj{"source": obj{"bytes": image}}})
		f.stop()
	}
	for _, c := range r.Calls {
		f.start(obj{"toolUse": obj{"toolUseId": c.ID, "name": c.Name}})
		for _, piece := range halves(c.Arguments) {
			f.delta(obj{"toolUse": obj{"input": piece}})
		}
		f.stop()
	}
	f.frame("event", "messageStop", obj{"stopReason": r.stop("end_turn", "tool_use", "max_tokens")})
	u := r.Usage
	f.frame("event", "metadata", obj{"usage": obj{
		"inputTokens": u.Input - u.CacheRead - u.CacheWrite, "cacheReadInputTokens": u.CacheRead, "cacheWriteInputTokens": u.CacheWrite, "outputTokens": u.Output,
	}})
}
