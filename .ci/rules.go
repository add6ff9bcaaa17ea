//go:build ruleguard

// Package gorules has the forms that golangci-lint forbids, written for ruleguard.
package gorules

import "github.com/quasilyte/go-ruleguard/dsl"

func mapAsCondition(m dsl.Matcher) {
	m.Match(`map[bool]$_{$*_}`).Report(`write an if in place of a map with the keys true and false`)
}

func threadedError(m dsl.Matcher) {
	m.Match(`for $_; $condition; $_ { $*_ }`, `for ; $condition; $_ { $*_ }`, `for $condition { $*_ }`).
		Where(m["condition"].Text.Matches(`[eE]rr == nil`)).
		Report(`check the error where it happens, and return`)
	m.Match(`if $err == nil { $err = $_ }`, `if $err == nil { $*_, $err = $_ }`, `if $err == nil && $_ { $err = $_ }`,
		`if $_; $err == nil { $err = $_ }`, `if $_; $err == nil { $*_, $err = $_ }`).
		Where(m["err"].Type.Is(`error`)).
		Report(`check the error where it happens, and return`)
}

// cmp.Or evaluates all of its arguments, so a later step would run after an earlier one has failed.
func errorsInOr(m dsl.Matcher) {
	m.Match(`cmp.Or($first, $*_)`).
		Where(m["first"].Type.Is(`error`) && !m["$$"].Text.Matches(`^cmp\.Or\((\w+\.Err\(\)|context\.Cause\(\w+\)), \w+\)$`)).
		Report(`check each error and return; only cmp.Or(ctx.Err(), err) and cmp.Or(context.Cause(ctx), err) are allowed`)
}

func statementInIf(m dsl.Matcher) {
	m.Match(`if $_($*_); $_ { $*_ }`).Report(`move the call to a line of its own`)
}
