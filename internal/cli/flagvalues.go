package cli

import (
	"errors"
	"fmt"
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
	return func(text string) (err error) {
		if *into, err = strconv.Atoi(text); err != nil || *into < least {
			return fmt.Errorf("it must be a whole number, %d or more", least)
		}
		return nil
	}
}

func setDuration(into **metav1.Duration, least time.Duration) func(string) error {
	return func(text string) error {
		value, err := time.ParseDuration(text)
		if err != nil || value < least {
			return errors.New("it must be a positive duration, such as 30s or 5m")
		}
		*into = &metav1.Duration{Duration: value}
		return nil
	}
}

func setChoice[T ~string](into *T, allowed []string) func(string) error {
	return func(text string) error {
		if *into = T(text); !slices.Contains(allowed, text) {
			return fmt.Errorf("it must be one of %s", strings.Join(allowed, ", "))
		}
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
		if *into = text; text != "" && len(validation.IsDNS1123Label(text)) > 0 {
			return errors.New("it must be up to 63 lower-case letters, digits and dashes")
		}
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
