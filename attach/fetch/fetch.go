// Package fetch downloads a URL that the user asked to attach.
//
// A page can redirect anywhere and a name can resolve to anything, so the
// address is checked as each connection is made, after the name is resolved.
// Errors name the host alone, since the rest of a URL may hold a secret.
package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"gander/attach"
	"gander/internal/plain"
)

const (
	maxRedirects  = 5
	answerTimeout = 20 * time.Second // to connect, and again for the headers
	totalTimeout  = 2 * time.Minute
)

// IsURL reports whether s is one HTTP or HTTPS address and nothing else.
func IsURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && isWeb(u) && !strings.ContainsFunc(s, unicode.IsSpace)
}

func isWeb(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// Get downloads address into memory, up to [attach.MaxFileSize] once
// decompressed. The name is for display only.
//
// allowPrivate permits addresses that are not public. Only then are the proxy
// variables used, as a proxy would hide the address from the check.
func Get(ctx context.Context, address string, allowPrivate bool) (name string, data []byte, err error) {
	client := newClient(allowPrivate, func(to netip.AddrPort) bool { return allowPrivate || isPublic(to.Addr()) })
	return get(ctx, client, address, attach.MaxFileSize)
}

func get(ctx context.Context, client *http.Client, address string, limit int64) (string, []byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !isWeb(req.URL) {
		return "", nil, errors.New("that is not a web address. Give one that starts with http:// or https://")
	}
	req.Header.Set("User-Agent", "gander")
	name, data, err := download(client, req, limit)
	if ctx.Err() != nil {
		return "", nil, ctx.Err()
	}
	if err != nil {
		return "", nil, fmt.Errorf("can't download from %s: %w", plain.Line(req.URL.Host), explain(err))
	}
	return name, data, nil
}

func newClient(useProxy bool, allowed func(netip.AddrPort) bool) *http.Client {
	dialer := net.Dialer{Timeout: answerTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || !allowed(to) {
			return problem(address + " is not a public address. To allow it, set allow_private_urls = true under [attachments]")
		}
		return nil
	}}
	transport := &http.Transport{
		DialContext:            dialer.DialContext,
		ForceAttemptHTTP2:      true,
		DisableKeepAlives:      true,
		TLSHandshakeTimeout:    answerTimeout,
		ResponseHeaderTimeout:  answerTimeout,
		MaxResponseHeaderBytes: 1 << 20,
	}
	if useProxy {
		transport.Proxy = http.ProxyFromEnvironment
	}
	return &http.Client{Transport: transport, Timeout: totalTimeout, CheckRedirect: checkRedirect}
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	req.Header.Del("Referer")
	switch {
	case len(via) > maxRedirects:
		return problem(fmt.Sprintf("it redirects more than %d times. %s", maxRedirects, saveInstead))
	case !isWeb(req.URL):
		return problem("it redirects to something that is not a web address. " + saveInstead)
	}
	return nil
}

func download(client *http.Client, req *http.Request, limit int64) (name string, data []byte, err error) {
	resp, err := client.Do(req)
	if err != nil {
		return "", nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		status := strings.TrimSpace(fmt.Sprint(resp.StatusCode, " ", http.StatusText(resp.StatusCode)))
		return "", nil, problem("it answered " + status + ". Check the address, or save the file in a browser and attach that")
	}
	if resp.ContentLength > limit {
		return "", nil, &http.MaxBytesError{Limit: limit}
	}
	data, err = io.ReadAll(http.MaxBytesReader(nil, resp.Body, limit))
	return nameOf(resp), data, err
}

func nameOf(resp *http.Response) string {
	_, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Disposition"))
	for _, name := range []string{params["filename"], resp.Request.URL.Path} {
		if name = path.Base(strings.ReplaceAll(plain.Line(name), `\`, "/")); strings.Trim(name, "./ ") != "" {
			return name
		}
	}
	return plain.Line(resp.Request.URL.Hostname())
}

const saveInstead = "Save the file in a browser and attach that"

// A problem is a cause and a next step that are safe to show.
type problem string

func (p problem) Error() string { return string(p) }

// explain never passes on the HTTP client's own words, which quote URLs.
func explain(err error) problem {
	if p, ok := errors.AsType[problem](err); ok {
		return p
	}
	if e, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return problem("the file is larger than " + humanize.Bytes(uint64(e.Limit)) + ". Attach a smaller one")
	}
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return problem("its certificate is not trusted (" + plain.Line(e.Err.Error()) + "). Check the address")
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the name could not be looked up. Check the address and your connection"
	}
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		return "it took too long. " + saveInstead
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		return problem(plain.Line(e.Err.Error()) + ". Check the address and your connection")
	}
	return "its answer was cut off or malformed. " + saveInstead
}
