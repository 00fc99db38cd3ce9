package fetch

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

func TestIsPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "8.8.8.8 100.128.0.1 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808",
		false: `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.9.9.9 169.254.169.254 172.16.0.1 192.168.1.1 192.0.0.192
			198.18.0.1 203.0.113.1 224.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:10.0.0.1
			64:ff9b::7f00:1 64:ff9b::a00:1 64:ff9b:1::808:808 2002:7f00:1:: 2001::1 2001:db8::1 fd00::1 fe80::1%eth0
			fec0::1 ff02::1 2606:4700::1%eth0`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if isPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: want public = %v", address, want)
			}
		}
	}
}

func TestIsURL(t *testing.T) {
	for s, want := range map[string]bool{
		"https://a.example/b.png": true, "HTTP://a.example": true,
		"https://a.example/b and more": false, "file:///a.png": false, "http://": false, "a.png": false,
	} {
		if IsURL(s) != want {
			t.Errorf("%s: want %v", s, want)
		}
	}
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func TestGet(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/pics/grey%20heron.png", http.StatusFound)
			return
		case "/named":
			w.Header().Set("Content-Disposition", `attachment; filename*=UTF-8''..%2F..%2Fa%1B.pdf`)
		}
		fmt.Fprint(w, "bytes", r.Referer())
	})
	for path, want := range map[string]string{"/moved?key=secret": "grey heron.png", "/named": "a.pdf", "/": "127.0.0.1"} {
		name, data, err := Get(t.Context(), server.URL+path, true)
		if err != nil || name != want || string(data) != "bytes" {
			t.Errorf("%s: %q, %q, %v", path, name, data, err)
		}
	}
}

func TestErrorsNameTheCauseAndNoSecret(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		redirect := func(to string) {
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusFound)
		}
		switch r.URL.Path {
		case "/loop":
			redirect("/loop?key=secret")
		case "/file":
			redirect("file:///secret")
		case "/garbled":
			redirect("http://secret:secret@%zz/")
		case "/declared":
			w.Header().Set("Content-Length", "5000")
		case "/cut":
			w.Header().Set("Content-Length", "500")
		case "/zipped":
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			fmt.Fprint(z, strings.Repeat("0", 100_000))
			z.Close()
		default:
			http.NotFound(w, r)
		}
	})
	base := strings.Replace(server.URL, "//", "//secret:secret@", 1)
	for path, want := range map[string]string{
		"/loop": "more than 5 times", "/file": "not a web address", "/garbled": "malformed", "/declared": "larger than 1.0 kB",
		"/zipped": "larger than 1.0 kB", "/cut": "cut off", "/gone": "404 Not Found", "/%zz": "not a web address",
	} {
		_, data, err := get(t.Context(), newClient(false, func(netip.AddrPort) bool { return true }), base+path+"?key=secret", 1000)
		if data != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestEveryConnectionIsChecked(t *testing.T) {
	inner := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the refused server was reached") })
	outer := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, inner.URL, http.StatusFound) })
	_, _, direct := Get(t.Context(), inner.URL, false)
	_, _, redirected := get(t.Context(), newClient(false, func(to netip.AddrPort) bool {
		return to.String() == outer.Listener.Addr().String()
	}), outer.URL, 1000)
	for _, err := range []error{direct, redirected} {
		if err == nil || !strings.Contains(err.Error(), "allow_private_urls = true under [attachments]") {
			t.Errorf("got %v", err)
		}
	}
}

func TestNoProxyHidesTheAddress(t *testing.T) {
	if newClient(false, nil).Transport.(*http.Transport).Proxy != nil {
		t.Error("the guarded client uses a proxy")
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, _, err := Get(ctx, server.URL, true); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
