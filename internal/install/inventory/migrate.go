package inventory

import (
	"context"
	"reflect"
	"slices"
)

// TakeOverUnnamed moves the sibling that names no machine, as earlier releases wrote
// it, into this record. It does so only if this one is empty and isOurs accepts that one.
func (r *Record) TakeOverUnnamed(ctx context.Context, isOurs func(*Record) bool) error {
	at := slices.IndexFunc(r.siblings, func(sibling *Record) bool { return sibling.id.Machine == "" })
	if at < 0 {
		return nil
	}
	unnamed := r.siblings[at]
	wasInterrupted := r.FieldManager() == unnamed.FieldManager() && reflect.DeepEqual(r.entries, unnamed.entries)
	if !wasInterrupted && (!r.IsEmpty() || !isOurs(unnamed)) {
		return nil
	}
	err := r.update(ctx, func() {
		r.entries = unnamed.entries
		r.fieldManager = unnamed.FieldManager()
	})
	if err != nil {
		return err
	}
	r.siblings = slices.Delete(r.siblings, at, at+1)
	return unnamed.Clear(ctx)
}
