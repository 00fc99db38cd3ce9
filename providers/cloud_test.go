package providers_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gander/internal/testserver"
	"gander/providers"
	"gander/providers/registry"
)

func TestAzureDeployments(t *testing.T) {
	s := testserver.New(t)
	s.SetModels(
		testserver.Model{Name: "search", Base: "text-embedding-3-small"},
		testserver.Model{Name: "thinker", Base: "o3-mini"},
		testserver.Model{Name: "gpt-4", Base: "gpt-4.1"},
	)
	c := only(s.Endpoint("azure"))
	c.Getenv = s.Getenv
	models, err := open(t, c).Models(t.Context(), "test")
	equal(t, "error", err, nil)
	var got []string
	for _, m := range models {
		got = append(got, fmt.Sprint(m.ID(), " ", m.Input, m.Context))
		equal(t, "the same by name", resolve(t, c, m.ID()).model, m)
	}
	equal(t, "models", got, []string{"test/thinker [] 200000", "test/gpt-4 [image pdf] 128000"})

	req := hello()
	req.Temperature, req.Effort = new(0.5), providers.EffortOff
	resolve(t, c, "test/thinker").send(req)
	sent := s.Requests()[0]
	equal(t, "request", []any{sent.Model, sent.Temperature == nil, strings.Contains(string(sent.Body), `"effort":"low"`)}, []any{"thinker", true, true})

	_, err = open(t, only(registry.Endpoint{Type: "azure", BaseURL: front(t, s, func(w http.ResponseWriter, r *http.Request) bool {
		http.NotFound(w, r)
		return true
	})})).Models(t.Context(), "test")
	failsWith(t, err, providers.ErrRefused, "test/NAME")
}

func TestNoTemperatureForModelsThatAlwaysReason(t *testing.T) {
	for name, sent := range map[string]bool{"gpt-5-chat-latest": true, "gpt-5.1-chat-latest": false} {
		s := testserver.New(t)
		s.SetModels(testserver.Model{Name: name})
		req := hello()
		req.Temperature = new(0.5)
		resolve(t, s.Config("openai"), "test/"+name).send(req)
		equal(t, name, s.Requests()[0].Temperature != nil, sent)
	}
}

// awsHome is a home folder with AWS profiles.
func awsHome(t *testing.T) string {
	home := t.TempDir()
	if err := os.Mkdir(filepath.Join(home, ".aws"), 0o700); err != nil {
		t.Fatal(err)
	}
	const profiles = "[default]\nregion = eu-west-3\n[profile work]\nregion = ap-south-1\n[profile bare]\noutput = json\n"
	if err := os.WriteFile(filepath.Join(home, ".aws", "config"), []byte(profiles), 0o600); err != nil {
		t.Fatal(err)
	}
	return home
}

func TestBedrockRegion(t *testing.T) {
	home := awsHome(t)
	for _, tt := range []struct {
		env  []string
		want string
	}{
		{[]string{"HOME", t.TempDir()}, "us-east-1"},
		{[]string{"HOME", home}, "eu-west-3"},
		{[]string{"HOME", home, "AWS_PROFILE", "bare"}, "us-east-1"},
		{[]string{"AWS_CONFIG_FILE", filepath.Join(home, ".aws", "config"), "AWS_PROFILE", "work"}, "ap-south-1"},
		{[]string{"HOME", home, "AWS_PROFILE", "work", "AWS_DEFAULT_REGION", "us-west-2"}, "us-west-2"},
	} {
		got := open(t, registry.Config{Getenv: env(tt.env...)}).Address("bedrock")
		equal(t, fmt.Sprint(tt.env), got, "https://bedrock-runtime."+tt.want+".amazonaws.com")
	}
	for variable, value := range map[string]string{"AWS_PROFILE": "absent", "AWS_REGION": "a.test/b"} {
		_, err := open(t, registry.Config{Getenv: env("HOME", home, variable, value)}).Describe(t.Context(), "bedrock/m")
		failsWith(t, err, providers.ErrUnreachable, value)
	}
}

func TestBedrockSignsForTheProfilesRegion(t *testing.T) {
	s := testserver.New(t)
	c := registry.Config{Getenv: env("HOME", awsHome(t), "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", s.URL, "AWS_ACCESS_KEY_ID", "AKIDFAKE", "AWS_SECRET_ACCESS_KEY", testserver.Key)}
	resolve(t, c, "bedrock/text").send(hello())
	if got := s.Requests()[0].Header.Get("Authorization"); !strings.Contains(got, "/eu-west-3/bedrock/") {
		t.Errorf("signature = %q", got)
	}
}
