package match

import (
	"errors"
	"fmt"
	"strings"
)

// rootErrorPrefix is what the libraries put before an error that has no field path.
const rootErrorPrefix = "<nil>: Internal error: "

// Guard turns a panic into an error. The expression libraries use reflection
// freely, and some combinations of users' values make them panic.
func Guard(evaluate func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	err = evaluate()
	if err == nil {
		return nil
	}
	if message, found := strings.CutPrefix(err.Error(), rootErrorPrefix); found {
		return errors.New(message)
	}
	return err
}

// GuardValue is Guard for a function that returns a value.
func GuardValue[T any](evaluate func() (T, error)) (T, error) {
	var value T
	err := Guard(func() error {
		var err error
		value, err = evaluate()
		return err
	})
	return value, err
}
