package network

import (
	"net/netip"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAFreedAddressIsReusedLast(t *testing.T) {
	pool := newAddressPool(netip.MustParsePrefix("10.244.1.0/29"))
	var got []byte
	for range 7 {
		address, err := pool.allocate()
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, address.As4()[3])
		if address.As4()[3] != 2 {
			pool.release(address)
		}
	}
	// 0 is the network, 1 the gateway and 7 the broadcast address. 2 is still in use.
	if want := []byte{2, 3, 4, 5, 6, 3, 4}; !slices.Equal(got, want) {
		t.Errorf("got the addresses %v, want %v", got, want)
	}
}

func TestAnAddressHasOnePodAtATime(t *testing.T) {
	const capacity = 5
	first, last := netip.MustParseAddr("10.244.1.2"), netip.MustParseAddr("10.244.1.6")
	rapid.Check(t, func(t *rapid.T) {
		pool := newAddressPool(netip.MustParsePrefix("10.244.1.0/29"))
		var held []netip.Addr
		for range 40 {
			if i := rapid.IntRange(0, 2*capacity).Draw(t, "release"); i < len(held) {
				pool.release(held[i])
				held = slices.Delete(held, i, i+1)
				continue
			}
			address, err := pool.allocate()
			if (err != nil) != (len(held) == capacity) {
				t.Fatalf("with %v in use, the error is %v", held, err)
			}
			if err != nil {
				continue
			}
			if slices.Contains(held, address) || address.Less(first) || last.Less(address) {
				t.Fatalf("with %v in use, got %s", held, address)
			}
			held = append(held, address)
		}
	})
}
