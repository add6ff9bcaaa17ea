package host

import (
	"context"
	"fmt"
	"os"
	"runtime"
)

// OwnBuilder is the name of the Dockerfile builder that seatrial has built in.
const OwnBuilder = "seatrial"

// ChooseBuilder returns OwnBuilder, or the program that builds Dockerfiles. wanted is an image's own choice, or empty.
// Without that or SEATRIAL_BUILDER, OwnBuilder is used if no engine answers.
func ChooseBuilder(ctx context.Context, wanted string) (string, error) {
	chosen := os.Getenv(builderVariable)
	switch {
	case wanted == OwnBuilder, wanted == "" && chosen == OwnBuilder:
		return OwnBuilder, nil
	case wanted != "":
		engine, err := firstAnswering(ctx, []string{wanted})
		if err != nil {
			return "", fmt.Errorf(`its "builder" is %s, and %w`, wanted, err)
		}
		return engine, nil
	}
	engine, err := Builder(ctx)
	if err != nil && chosen == "" && ctx.Err() == nil {
		return OwnBuilder, nil
	}
	return engine, err
}

// CheckBuilder checks that the program which would build Dockerfiles answers.
func CheckBuilder(ctx context.Context) CheckResult {
	const name, consequence = "docker or podman", `images from "dockerfile" cannot be built`
	fallback := "seatrial builds Dockerfiles itself"
	if runtime.GOOS != "linux" {
		fallback = "seatrial builds Dockerfiles itself, but only those without RUN"
	}
	chosen := os.Getenv(builderVariable)
	if chosen == OwnBuilder {
		return unavailable(name, "%s, since %s says so", fallback, builderVariable)
	}
	builder, err := Builder(ctx)
	switch {
	case err != nil && chosen == "":
		return unavailable(name, "%s, since %v", fallback, err)
	case err != nil:
		return unavailable(name, "%s, since %v", consequence, err)
	case chosen != "": // Builder has not asked this one.
		if _, err := firstAnswering(ctx, []string{builder}); err != nil {
			return unavailable(name, "%s, since %v", consequence, err)
		}
	}
	return available(name, "%s answers", builder)
}
