package wire

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"gander/providers"
)

func TestEvents(t *testing.T) {
	for _, text := range []string{
		"data: 1\n\ndata: 2\n\n",
		"\uFEFFdata:1\r\n\r\n: comment\r\n\r\nevent: x\r\ndata: 2",
		"data: 1\nevent: x\ndata: 2\ndata: [DONE]\ndata: 3\n",
		"data:\ndata: 1\n\n\n\ndata: 2\n\ndata: [DONE]\n\ndata: 3\n\n",
	} {
		var got []int
		_, err := Events(iotest.OneByteReader(strings.NewReader(text)), func(n *int, _ []byte) error {
			got = append(got, *n)
			return nil
		})
		if err != nil || !slices.Equal(got, []int{1, 2}) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestRejection(t *testing.T) {
	c := NewClient(providers.Service{Name: "p", URL: &url.URL{Scheme: "https", Host: "p.test"}}, Bearer)
	for _, tt := range []struct {
		status int
		header http.Header
		body   string
		cause  error
		wait   time.Duration
		says   string
	}{
		{429, http.Header{"Retry-After-Ms": {"250"}, "Retry-After": {"1"}}, "", providers.ErrBusy, 250 * time.Millisecond, "Too Many"},
		{429, http.Header{"Retry-After": {"Mon, 01 Jan 2001 00:00:00 GMT"}}, "", providers.ErrBusy, time.Millisecond, ""},
		{429, nil, `{"error":{"code":429,"message":"slow","details":[{},{"retryDelay":"7s"}]}}`, providers.ErrBusy, 7 * time.Second, "slow"},
		{502, nil, "<html>proxy</html>", providers.ErrBusy, 0, "Bad Gateway"},
		{400, nil, `{"error":{"message":"API key not valid.","details":[{"reason":"API_KEY_INVALID"}]}}`, providers.ErrAuth, 0, "not valid"},
		{400, nil, `{"object":"error","message":"This model's maximum context length is 8 tokens"}`, providers.ErrOverflow, 0, ""},
		{400, nil, `{"error":{"message":"The decoder prompt (length 9) is longer than the maximum model length of 8."}}`, providers.ErrOverflow, 0, ""},
		{0, nil, `{"error":"The number of tokens to keep from the initial prompt is greater than the context length."}`, providers.ErrOverflow, 0, ""},
		{400, nil, `{"error":{"message":"Input tokens exceed the configured limit of 8 tokens."}}`, providers.ErrOverflow, 0, ""},
		{413, nil, "", providers.ErrOverflow, 0, "too large"},
		{404, nil, `{"detail":"Not Found"}`, providers.ErrRefused, 0, "https://p.test"},
		{0, nil, `{"type":"error","error":{"type":"overloaded_error","message":"Later"}}`, providers.ErrBusy, 0, "Later"},
	} {
		err := c.Rejection(tt.status, tt.header, []byte(tt.body))
		if !errors.Is(err, tt.cause) || err.RetryAfter != tt.wait || !strings.Contains(err.Error(), tt.says) {
			t.Errorf("%d %s: got %q (%v, %v)", tt.status, tt.body, err, err.Cause, err.RetryAfter)
		}
	}
}

func TestOnlyFastStreamsAreBatched(t *testing.T) {
	const ms = time.Millisecond
	for name, tt := range map[string]struct {
		age, waited time.Duration
		n           int
		want        bool
	}{
		"fast":     {time.Second, ms, 100, true},
		"new":      {ms, ms, 100, false},
		"sparse":   {time.Second, 30 * ms, 100, false},
		"backlog":  {time.Second, time.Microsecond, 100, false},
		"download": {time.Second, ms, 16384, false},
	} {
		if shouldGather(tt.age, tt.waited, tt.n) != tt.want {
			t.Errorf("%s: want %t", name, tt.want)
		}
	}
}
