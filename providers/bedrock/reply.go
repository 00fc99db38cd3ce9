package bedrock

import (
	"encoding/base64"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"gander/providers"
	"gander/providers/internal/claude"
)

type reply struct {
	emit  func(providers.Event)
	stamp claude.Stamp

	// What the open block has gathered.
	signature string
	redacted  []byte
	image     providers.Media

	calls claude.Calls
	stop  providers.Stop
	usage providers.Usage
}

func number(n *int32) int { return int(aws.ToInt32(n)) }

func (r *reply) add(event types.ConverseStreamOutput) {
	switch e := event.(type) {
	case *types.ConverseStreamOutputMemberContentBlockStart:
		switch start := e.Value.Start.(type) {
		case *types.ContentBlockStartMemberToolUse:
			r.calls.Start(number(e.Value.ContentBlockIndex), aws.ToString(start.Value.ToolUseId), aws.ToString(start.Value.Name))
		case *types.ContentBlockStartMemberImage:
			r.image = providers.Media{Modality: providers.Image, MediaType: "image/" + string(start.Value.Format)}
		}
	case *types.ConverseStreamOutputMemberContentBlockDelta:
		r.addDelta(number(e.Value.ContentBlockIndex), e.Value.Delta)
	case *types.ConverseStreamOutputMemberContentBlockStop:
		r.closeBlock()
	case *types.ConverseStreamOutputMemberMessageStop:
		r.stop = claude.Stop(string(e.Value.StopReason))
	case *types.ConverseStreamOutputMemberMetadata:
		if u := e.Value.Usage; u != nil {
			read, written := number(u.CacheReadInputTokens), number(u.CacheWriteInputTokens)
			r.usage = providers.Usage{Input: number(u.InputTokens) + read + written, Output: number(u.OutputTokens), CacheRead: read, CacheWrite: written}
		}
	}
}

func (r *reply) addDelta(index int, delta types.ContentBlockDelta) {
	switch d := delta.(type) {
	case *types.ContentBlockDeltaMemberText:
		if d.Value != "" {
			r.emit(providers.Text(d.Value))
		}
	case *types.ContentBlockDeltaMemberToolUse:
		r.calls.Add(index, aws.ToString(d.Value.Input))
	case *types.ContentBlockDeltaMemberImage:
		if source, ok := d.Value.Source.(*types.ImageSourceMemberBytes); ok {
			r.image.Data = append(r.image.Data, source.Value...)
		}
	case *types.ContentBlockDeltaMemberReasoningContent:
		switch thought := d.Value.(type) {
		case *types.ReasoningContentBlockDeltaMemberText:
			r.emit(providers.Thinking{Text: thought.Value})
		case *types.ReasoningContentBlockDeltaMemberSignature:
			r.signature += thought.Value
		case *types.ReasoningContentBlockDeltaMemberRedactedContent:
			r.redacted = append(r.redacted, thought.Value...)
		}
	}
}

func (r *reply) closeBlock() {
	switch {
	case r.redacted != nil:
		r.emit(r.stamp.Sign(claude.Redacted + base64.StdEncoding.EncodeToString(r.redacted)))
	case r.signature != "":
		r.emit(r.stamp.Sign(r.signature))
	case r.image.Data != nil:
		r.emit(r.image)
	}
	r.signature, r.redacted, r.image = "", nil, providers.Media{}
}
