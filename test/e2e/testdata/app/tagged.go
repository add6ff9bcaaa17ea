//go:build extra

package main

func init() { tagged = true }
