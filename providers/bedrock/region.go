package bedrock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"

	"gander/providers"
)

// Address is the runtime endpoint of a region.
func Address(region string) string { return "https://bedrock-runtime." + region + ".amazonaws.com" }

// Region is the configured region, else the one that AWS's own tools would take
// from the environment or the profile, else us-east-1. It reads only files.
func Region(configured string, getenv func(string) string) (string, error) {
	region := strings.TrimSpace(cmp.Or(configured, getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION")))
	if region == "" {
		var err error
		if region, err = profileRegion(getenv); err != nil {
			return "", &providers.Error{Cause: providers.ErrUnreachable, Message: "cannot read the AWS profile: " + err.Error(), Hint: "Check AWS_PROFILE, or set AWS_REGION"}
		}
	}
	if strings.Trim(strings.ToLower(region), "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return "", &providers.Error{Cause: providers.ErrUnreachable, Message: fmt.Sprintf("%q is not a region", region), Hint: "Use a name such as us-east-1"}
	}
	return cmp.Or(region, "us-east-1"), nil
}

func profileRegion(getenv func(string) string) (string, error) {
	file := func(variable, name string) []string {
		if path := getenv(variable); path != "" {
			return []string{path}
		}
		if home := cmp.Or(getenv("USERPROFILE"), getenv("HOME")); home != "" {
			return []string{filepath.Join(home, ".aws", name)}
		}
		return []string{}
	}
	name := cmp.Or(getenv("AWS_PROFILE"), getenv("AWS_DEFAULT_PROFILE"))
	profile, err := config.LoadSharedConfigProfile(context.Background(), cmp.Or(name, config.DefaultSharedConfigProfile), func(o *config.LoadSharedConfigOptions) {
		o.ConfigFiles, o.CredentialsFiles = file("AWS_CONFIG_FILE", "config"), file("AWS_SHARED_CREDENTIALS_FILE", "credentials")
	})
	if _, missing := errors.AsType[config.SharedConfigProfileNotExistError](err); missing && name == "" {
		return "", nil
	}
	return profile.Region, err
}
