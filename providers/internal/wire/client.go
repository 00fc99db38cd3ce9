// Package wire is what all wire formats share: one HTTP client that guards
// keys and bounds time and memory, the reading of event streams, the wording
// of failures, and the tidying of a prompt before it is encoded.
//
// Vendors' SDKs are given [Client.HTTP], so they never see a key, never retry
// and never have to explain an HTTP status.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"time"

	"gander/providers"
)

const (
	// LookupTimeout bounds a question that a server can answer without a model.
	LookupTimeout = 20 * time.Second

	dialTimeout  = 10 * time.Second
	startTimeout = 10 * time.Minute // a local model may have to be loaded first
	stallTimeout = 5 * time.Minute  // reasoning and tool calls may be held back
	maxRedirects = 5
)

var transport = sync.OnceValue(func() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout: dialTimeout,
		ForceAttemptHTTP2:   true,
		IdleConnTimeout:     90 * time.Second,
		ReadBufferSize:      readSize,
	}
})

// Client talks to one server, and to no other.
type Client struct {
	providers.Service
	// Header is added to every request.
	Header http.Header
	// Sign, if set, signs each request that has no key to send.
	Sign func(*http.Request) error

	keyHeader string
	mu        sync.Mutex
	secrets   []string
}

// Bearer is the header for a key that is a bearer token.
const Bearer = "Authorization"

// NewClient returns a client that sends the service's key in keyHeader.
func NewClient(s providers.Service, keyHeader string) *Client {
	c := &Client{Service: s, keyHeader: keyHeader}
	password, _ := s.URL.User.Password()
	c.Hide(password)
	return c
}

// HTTP returns the client in the form that SDKs take. A status of 400 or more
// comes back as an error, which [Client.Explain] unwraps.
func (c *Client) HTTP() *http.Client {
	return &http.Client{Transport: c, CheckRedirect: c.checkRedirect}
}

// checkRedirect keeps the prompt, as well as the key, from following a
// redirect to a server that the user did not choose.
func (c *Client) checkRedirect(req *http.Request, via []*http.Request) error {
	if c.owns(req.URL) && len(via) <= maxRedirects {
		return nil
	}
	to := providers.Service{URL: req.URL}.Address()
	return c.Fail(providers.ErrRefused, c.Name+" redirected the request to "+to, "If you trust that address, make it the provider's base_url")
}

func (c *Client) owns(u *url.URL) bool {
	return u.Scheme == c.URL.Scheme && strings.EqualFold(u.Host, c.URL.Host)
}

// RoundTrip implements [http.RoundTripper].
func (c *Client) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	req = req.Clone(ctx)
	if err := c.authorize(req); err != nil {
		cancel(nil)
		return nil, err
	}
	b := &body{ctx: ctx, cancel: cancel, stall: cmp.Or(c.Timeout, stallTimeout)}
	b.watchdog = time.AfterFunc(cmp.Or(c.Timeout, startTimeout), func() {
		cancel(c.Fail(providers.ErrBroken, c.Name+" stopped answering", "Try again, or raise the provider's timeout in the config"))
	})
	res, conn, err := send(req)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), c.connectionError(err))
		b.release()
		return nil, err
	}
	b.source, b.conn, res.Body = res.Body, conn, b
	if res.StatusCode >= http.StatusBadRequest {
		defer b.Close()
		b.watchdog.Reset(min(b.stall, LookupTimeout))
		text, _ := io.ReadAll(io.LimitReader(b.source, readSize))
		return nil, c.Rejection(res.StatusCode, res.Header, text)
	}
	return res, nil
}

// send tries again if a kept connection fails at once. Servers close idle
// connections, and net/http does not repeat a POST that meets one.
func send(req *http.Request) (*http.Response, net.Conn, error) {
	if req.Body != nil && req.GetBody == nil {
		// Such a body is also closed by AWS's SDK as soon as the reply begins,
		// which can make net/http drop the connection under the reply.
		data, err := io.ReadAll(req.Body)
		if err := cmp.Or(err, req.Body.Close()); err != nil {
			return nil, nil, err
		}
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
		req.Body, _ = req.GetBody()
	}
	for start := time.Now(); ; {
		var got httptrace.GotConnInfo
		try := req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { got = info }}))
		res, err := transport().RoundTrip(try)
		if err == nil || !got.Reused || req.GetBody == nil || req.Context().Err() != nil || time.Since(start) > time.Second {
			return res, got.Conn, err
		}
		if req.Body, err = req.GetBody(); err != nil {
			return nil, nil, err
		}
	}
}

func (c *Client) authorize(req *http.Request) error {
	if !c.owns(req.URL) {
		return c.Fail(providers.ErrRefused, req.URL.Host+" is not the address of "+c.Name, "Check the provider's base_url")
	}
	maps.Copy(req.Header, c.Header)
	if q := c.URL.RawQuery; q != "" && !strings.Contains(req.URL.RawQuery, q) {
		req.URL.RawQuery = strings.TrimPrefix(req.URL.RawQuery+"&"+q, "&")
	}
	if user := c.URL.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	key, err := c.Secret(req.Context())
	if err == nil && key == "" && c.Sign != nil {
		return c.Sign(req)
	}
	if err != nil || key == "" {
		return err
	}
	if c.keyHeader == Bearer {
		key = "Bearer " + key
	}
	req.Header.Set(c.keyHeader, key)
	return nil
}

// Secret returns the service's key, or "" if it has none.
func (c *Client) Secret(ctx context.Context) (string, error) {
	if c.Key == nil {
		return "", nil
	}
	key, err := c.Key(ctx)
	c.Hide(key)
	return key, err
}

// Send makes a request to a path below the service's URL, or to a full URL on
// its server. It is a POST of JSON if there is a body.
func (c *Client) Send(ctx context.Context, path string, body []byte) (*http.Response, error) {
	if !strings.HasPrefix(path, c.URL.Scheme+"://") {
		path = c.Address() + "/" + path
	}
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	return c.HTTP().Do(req)
}

// Lookup is Send for a quick question with a JSON answer.
func (c *Client) Lookup(ctx context.Context, path string, body []byte, answer any) error {
	quick, cancel := context.WithTimeout(ctx, LookupTimeout)
	defer cancel()
	res, err := c.Send(quick, path, body)
	if err == nil {
		defer res.Body.Close()
		err = json.NewDecoder(io.LimitReader(res.Body, maxEvent)).Decode(answer)
	}
	return c.Explain(ctx, err)
}

// Pages calls page with each cursor in turn, starting from "", until it
// returns none or one that it gave before.
func Pages(page func(cursor string) (next string, err error)) error {
	const maxPages = 100
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor] && len(seen) < maxPages; {
		seen[cursor] = true
		var err error
		if cursor, err = page(cursor); err != nil {
			return err
		}
	}
	return nil
}
