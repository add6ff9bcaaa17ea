package cli

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// Each of these returns the setter of a flag that leaves its field unset unless it is given.

func setBool(into **bool) func(string) error {
	return func(text string) error {
		value, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("it must be true or false")
		}
		*into = &value
		return nil
	}
}

func setCount(into *int, least int) func(string) error {
	return func(text string) error {
		value, err := strconv.Atoi(text)
		if err != nil || value < least {
			return fmt.Errorf("it must be a whole number, %d or more", least)
		}
		*into = value
		return nil
	}
}

func setPercent(into *float64) func(string) error {
	return func(text string) error {
		value, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		if err != nil || math.IsNaN(value) || value < 0 || value > 100 {
			return errors.New("want a number from 0 to 100")
		}
		*into = value
		return nil
	}
}

func parseDuration(text string, least time.Duration) (time.Duration, error) {
	value, err := time.ParseDuration(text)
	if err != nil || value < least {
		return 0, errors.New("it must be a positive duration, such as 30s or 5m")
	}
	return value, nil
}

func setDuration(into **metav1.Duration, least time.Duration) func(string) error {
	return func(text string) error {
		value, err := parseDuration(text, least)
		if err != nil {
			return err
		}
		*into = &metav1.Duration{Duration: value}
		return nil
	}
}

func setChoice[T ~string](into *T, allowed []string) func(string) error {
	return func(text string) error {
		if !slices.Contains(allowed, text) {
			return fmt.Errorf("it must be one of %s", strings.Join(allowed, ", "))
		}
		*into = T(text)
		return nil
	}
}

func addRegexp(into *[]*regexp.Regexp) func(string) error {
	return func(text string) error {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return err
		}
		*into = append(*into, pattern)
		return nil
	}
}

func setPattern(into **suite.Pattern) func(string) error {
	return func(text string) (err error) {
		*into, err = suite.ParsePattern(text)
		return err
	}
}

func setNamespace(into *string) func(string) error {
	return func(text string) error {
		if text != "" && len(validation.IsDNS1123Label(text)) > 0 {
			return errors.New("it must be up to 63 lower-case letters, digits and dashes")
		}
		*into = text
		return nil
	}
}

func addClusters(into *map[string]spec.Cluster) func(string) error {
	return func(text string) error {
		if *into == nil {
			*into = map[string]spec.Cluster{}
		}
		for entry := range strings.SplitSeq(text, ",") {
			name, place, _ := strings.Cut(entry, "=")
			kubeconfig, contextName, _ := strings.Cut(place, ":")
			if name == "" || kubeconfig == "" {
				return errors.New("write NAME=KUBECONFIG or NAME=KUBECONFIG:CONTEXT")
			}
			(*into)[name] = spec.Cluster{Kubeconfig: kubeconfig, Context: contextName}
		}
		return nil
	}
}

func setPort(into *int) func(string) error {
	return func(text string) error {
		port, err := strconv.ParseUint(text, 10, 16)
		if err != nil || port == 0 {
			return errors.New("write a port from 1 to 65535")
		}
		*into = int(port)
		return nil
	}
}
