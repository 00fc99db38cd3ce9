// Package session is gander's engine: it holds conversations with models, and
// decides what a model sees of the files attached to them.
//
// Make an [Engine] from a store and a source of models, then [Engine.Start] or
// [Engine.Open] a [Conversation]. [Conversation.Send] runs one turn: it plans
// the prompt, checks it with the guards, streams the reply, runs any tools
// that the model calls, and stores the result.
//
// # Retention
//
// Each attachment has one of three modes. With [Drop] the model sees it in its
// own turn, and later prompts hold a marker such as "[image: heron.jpg]". With
// [Keep] it is in every prompt until the context fills up. With [Never] it is
// sent from memory and nothing of it is written to disk.
//
// One pure function, [Scene.Plan], applies those modes and the model's limits
// to a history. Sending and [Conversation.Plan] both call it, so what a
// program shows of the next prompt is what will be sent.
//
// # Tools and guards
//
// A [Tool] can return files as well as text, and can queue more input for the
// same turn. Models with tools and vision are always offered look_again, which
// crops a stored original. A [Guard] sees each message before it leaves.
package session
