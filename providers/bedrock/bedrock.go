// Package bedrock speaks Amazon Bedrock's Converse API.
package bedrock

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/smithy-go/auth"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"gander/providers"
	"gander/providers/internal/claude"
	"gander/providers/internal/wire"
)

// Provider is Bedrock in one region.
type Provider struct {
	runtime *wire.Client
	control *wire.Client // which lists the models
	region  string
	source  func() (aws.CredentialsProvider, error)
}

// New returns the provider for the runtime endpoint of a region. The service's
// key, if it has one, is a Bedrock API key. Otherwise requests are signed with
// the keys that getenv has, or else with those that AWS's own tools would find.
func New(s providers.Service, region string, getenv func(string) string) *Provider {
	s.KeySource += ", or your AWS credentials and their access to the model"
	p := &Provider{runtime: wire.NewClient(s, wire.Bearer), region: region}
	u := *s.URL
	u.Host = strings.Replace(u.Host, "bedrock-runtime", "bedrock", 1)
	s.URL = &u
	p.control = wire.NewClient(s, wire.Bearer)
	p.control.Sign = p.signLookup
	p.source = sync.OnceValues(func() (aws.CredentialsProvider, error) {
		static := aws.Credentials{AccessKeyID: getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: getenv("AWS_SECRET_ACCESS_KEY"), SessionToken: getenv("AWS_SESSION_TOKEN")}
		if static.HasKeys() {
			return fixed(static), nil
		}
		loaded, err := config.LoadDefaultConfig(context.Background(), config.WithRegion(region))
		return loaded.Credentials, err
	})
	return p
}

func fixed(c aws.Credentials) aws.CredentialsProvider {
	return aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return c, nil })
}

// credentials has no keys if the client's own key is to be used.
func (p *Provider) credentials(ctx context.Context) (aws.Credentials, error) {
	var found aws.Credentials
	if key, err := p.runtime.Secret(ctx); key != "" || err != nil {
		return found, err
	}
	source, err := p.source()
	if err == nil {
		found, err = source.Retrieve(ctx)
	}
	if err != nil {
		return found, p.runtime.Fail(providers.ErrAuth, "there are no AWS credentials: "+err.Error(), "Set AWS_BEARER_TOKEN_BEDROCK, or sign in with the AWS CLI")
	}
	for _, secret := range []string{found.AccessKeyID, found.SecretAccessKey, found.SessionToken} {
		p.runtime.Hide(secret)
		p.control.Hide(secret)
	}
	return found, nil
}

// signLookup signs a request that has no body.
func (p *Provider) signLookup(req *http.Request) error {
	keys, err := p.credentials(req.Context())
	if !keys.HasKeys() {
		return err
	}
	return v4.NewSigner().SignHTTP(req.Context(), keys, req, fmt.Sprintf("%x", sha256.Sum256(nil)), "bedrock", p.region, time.Now())
}

// Stream implements [providers.Provider].
func (p *Provider) Stream(ctx context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	result, err := p.stream(ctx, req, emit)
	return result, p.runtime.Explain(ctx, err)
}

func (p *Provider) stream(ctx context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	if err := wire.Check(req, providers.Image, providers.PDF, providers.Audio, providers.File); err != nil {
		return providers.Result{}, err
	}
	prompt := claude.Prepare(req)
	input, err := encode(req, prompt)
	if err != nil {
		return providers.Result{}, err
	}
	keys, err := p.credentials(ctx)
	if err != nil {
		return providers.Result{}, err
	}
	options := bedrockruntime.Options{Region: p.region, BaseEndpoint: new(p.runtime.Address()), HTTPClient: p.runtime.HTTP(), Retryer: aws.NopRetryer{}}
	if keys.HasKeys() {
		options.Credentials = fixed(keys)
	}
	out, err := bedrockruntime.New(options).ConverseStream(ctx, input, func(o *bedrockruntime.Options) {
		// The SDK takes a bearer token from the environment, whatever the server.
		o.AuthSchemePreference = nil
		o.AuthSchemes = slices.DeleteFunc(o.AuthSchemes, func(s smithyhttp.AuthScheme) bool { return s.SchemeID() == auth.SchemeIDHTTPBearer })
	})
	if err != nil {
		return providers.Result{}, err
	}
	stream := out.GetStream()
	defer stream.Close()
	r := reply{emit: emit, stamp: prompt.Stamp}
	for event := range stream.Events() {
		r.add(event)
	}
	if err := stream.Err(); err != nil {
		return providers.Result{}, err
	}
	return r.calls.Finish(r.stop, r.usage, emit)
}
