package wire

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"gander/providers"
)

// Two causes are finer than callers need, for [Unanswered].
var (
	errNoEndpoint error = &finer{&providers.ErrRefused}
	errJunk       error = &finer{&providers.ErrBroken}
)

// Refusals of a part of a request that it can do without.
var (
	ErrTools         error = &finer{&providers.ErrRefused}
	ErrStreamOptions error = &finer{&providers.ErrRefused}
)

type finer struct{ cause *error }

func (f *finer) Error() string { return f.Unwrap().Error() }
func (f *finer) Unwrap() error { return *f.cause }

// Hide keeps a secret out of every later error.
func (c *Client) Hide(secret string) {
	const shortest = 4 // anything shorter is a stand-in, and is part of ordinary words
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(secret) >= shortest && !slices.Contains(c.secrets, secret) {
		c.secrets = append(c.secrets, secret)
	}
}

// Fail makes an error whose message is one short line of plain text, with no
// secret in it.
func (c *Client) Fail(cause error, message, hint string) *providers.Error {
	const longest = 400
	c.mu.Lock()
	for _, secret := range c.secrets {
		message = strings.ReplaceAll(message, secret, "[key]")
	}
	c.mu.Unlock()
	if len(message) > longest {
		message = message[:longest] + "…"
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(message, ""), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return &providers.Error{Cause: cause, Message: strings.TrimRight(strings.Join(words, " "), ".:"), Hint: hint}
}

// Explain turns any failure of a request made with ctx into ctx's own error or
// a [*providers.Error].
func (c *Client) Explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if known, ok := errors.AsType[*providers.Error](err); ok {
		return known
	}
	_, syntax := errors.AsType[*json.SyntaxError](err)
	_, shape := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return c.Fail(providers.ErrBroken, c.Name+" at "+c.Address()+" did not answer in time", "Check the server, then try again")
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return c.Fail(providers.ErrBroken, "the reply from "+c.Name+" ended before it was finished", "Try again")
	case syntax, shape, errors.Is(err, bufio.ErrTooLong), errors.Is(err, errTooLong):
		return c.Fail(errJunk, c.Name+" sent something that is not a reply", "Try again, and check that "+c.Address()+" is the right address")
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return c.Rejection(0, nil, []byte(err.Error()))
}

func (c *Client) connectionError(err error) error {
	op, isOp := errors.AsType[*net.OpError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if isOp && (op.Op == "dial" || op.Op == "proxyconnect") {
		err = op.Err
	} else if !badCertificate && !notTLS {
		return c.Fail(providers.ErrBroken, "the connection to "+c.Name+" broke: "+err.Error(), "Try again")
	}
	hint := "Check the address and your network"
	if c.Loopback() {
		hint = "Start the server, or check its address"
	}
	return c.Fail(providers.ErrUnreachable, fmt.Sprintf("cannot reach %s at %s (%v)", c.Name, c.Address(), err), hint)
}

// overflowWords are how servers say that a prompt is too long. Few have a code for it.
var overflowWords = []string{
	"context_length_exceeded", "exceeds the context", "exceed the configured limit", // OpenAI
	"prompt is too long", "exceed context limit", "input is too long", // Anthropic, Bedrock
	"exceeds the maximum number of tokens",              // Gemini
	"longer than the context length", "prompt too long", // Ollama
	"exceed_context_size", "exceeds the available context", // llama.cpp
	"context length of only", "greater than the context length", // LM Studio
	"maximum context length", "longer than the maximum model length", // vLLM
	"contextwindowexceeded", // LiteLLM
}

// Rejection explains what a server said in refusing a request. The status is
// zero for an error that came within a stream.
func (c *Client) Rejection(status int, header http.Header, text []byte) *providers.Error {
	said := parseComplaint(text)
	detail := cmp.Or(said.message, http.StatusText(status))
	lower := strings.ToLower(string(text))
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(lower, p) })
	}
	fail := func(cause error, what, hint string) *providers.Error {
		return c.Fail(cause, what+": "+detail, hint)
	}
	refused := func(cause error) *providers.Error {
		return fail(cause, c.Name+" refused the request", "Change the message or its settings, or choose another model")
	}
	code := cmp.Or(status, said.status)
	switch {
	case code == http.StatusUnauthorized, code == http.StatusForbidden, has("api_key_invalid", "authentication_error"):
		return fail(providers.ErrAuth, c.Name+" refused the key", "Check "+cmp.Or(c.KeySource, "the provider's api_key_env in the config"))
	case code == http.StatusPaymentRequired, has("insufficient_quota", "credit balance", "spend limit"):
		return fail(providers.ErrRefused, "the account at "+c.Name+" is out of credit", "Check its billing, or choose another model")
	case code != http.StatusTooManyRequests && has(overflowWords...):
		return fail(providers.ErrOverflow, "the prompt is too long for the model", "Shorten the conversation, or choose a model with more context")
	case code == http.StatusRequestEntityTooLarge:
		return fail(providers.ErrOverflow, "the request is too large for "+c.Name, "Send fewer or smaller attachments")
	case slices.Contains([]int{408, 429, 502, 503, 504, 529}, code),
		status == 0 && has("overloaded", "rate_limit", "throttlingexception", "serviceunavailableexception"):
		err := fail(providers.ErrBusy, c.Name+" is busy", "Wait a little, then try again")
		err.RetryAfter = cmp.Or(retryAfter(header), said.retry)
		return err
	case has("stream_options", "include_usage"):
		return refused(ErrStreamOptions)
	// Under any status: llama.cpp uses 500, and OpenRouter 404. A fault in one tool is another matter.
	case has("tool", "function call") && !has("tools[", "invalid schema") && has("not support", "n't support", "unsupported", "requires --",
		"no endpoints found", "not enabled", "not permitted", "not allowed", "unrecognized", "unknown field", "unknown parameter"):
		return refused(ErrTools)
	case code == http.StatusNotFound && has("model", "deployment"), has("model_not_found", "model identifier is invalid", "not a valid model"):
		return fail(providers.ErrNoModel, c.Name+" has no such model", "Run `gander models` to see what it has")
	case status == 0:
		return fail(providers.ErrBroken, "the reply from "+c.Name+" broke off", "Try again")
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented:
		return fail(errNoEndpoint, c.Name+" has no such endpoint", "Check that "+c.Address()+" is the right address")
	case status >= http.StatusInternalServerError:
		return fail(providers.ErrRefused, fmt.Sprintf("%s failed with status %d", c.Name, status), "Try again, or look in the server's log")
	}
	return refused(providers.ErrRefused)
}

type complaint struct {
	message string
	status  int
	retry   time.Duration
}

// parseComplaint reads the shapes that services give their errors. A field of
// an unexpected type is skipped, and text that is not JSON is the message.
func parseComplaint(text []byte) complaint {
	var body struct {
		Error           json.RawMessage
		Message, Detail string
		Code            int
		Details         []struct{ RetryDelay string }
	}
	_ = json.Unmarshal(text, &body)
	var plain string
	if json.Unmarshal(body.Error, &plain) != nil {
		_ = json.Unmarshal(body.Error, &body)
	}
	said := complaint{message: cmp.Or(body.Message, plain, body.Detail), status: body.Code}
	if raw := strings.TrimSpace(string(text)); said.message == "" && !strings.HasPrefix(raw, "<") {
		said.message = raw
	}
	for _, d := range body.Details {
		if wait, err := time.ParseDuration(d.RetryDelay); err == nil {
			said.retry = max(wait, time.Millisecond)
		}
	}
	return said
}

// retryAfter is the wait that header asks for, and zero only if it asks for none.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	for _, text := range []string{header.Get("Retry-After-Ms") + "ms", value + "s"} {
		if wait, err := time.ParseDuration(text); err == nil {
			return max(wait, time.Millisecond)
		}
	}
	if when, err := http.ParseTime(value); err == nil {
		return max(time.Until(when), time.Millisecond)
	}
	return 0
}

// Fatal returns err if it means that a server cannot be asked anything, and
// nil if the server merely had no answer to one optional question.
func Fatal(ctx context.Context, err error) error {
	if errors.Is(err, providers.ErrUnreachable) {
		return err
	}
	return ctx.Err()
}

// IsSet reports whether a JSON field was present and not null.
func IsSet(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }

// Unanswered reports whether err came from a server that has no such endpoint
// or put junk there, as opposed to one that failed or refused.
func Unanswered(err error) bool { return errors.Is(err, errNoEndpoint) || errors.Is(err, errJunk) }
