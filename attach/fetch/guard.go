package fetch

import "net/netip"

// isPublic reports whether addr is an ordinary address on the internet.
func isPublic(addr netip.Addr) bool {
	addr = addr.Unmap()
	if b := addr.As16(); within(addr, "64:ff9b::/96") {
		// On an IPv6-only network, every IPv4 site is reached through NAT64.
		addr = netip.AddrFrom4([4]byte(b[12:]))
	}
	if addr.Is6() {
		// Zoned addresses are in no prefix.
		return within(addr, "2000::/3") && !within(addr,
			"2001::/23",                  // protocol assignments, with Teredo
			"2002::/16",                  // 6to4
			"2001:db8::/32", "3fff::/20", // documentation
		)
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !within(addr,
		"0.0.0.0/8",        // this network
		"100.64.0.0/10",    // carrier-grade NAT
		"168.63.129.16/32", // Azure's host
		"192.0.0.0/24",     // protocol assignments
		"192.88.99.0/24",   // 6to4 relays
		"198.18.0.0/15",    // benchmarks
		"240.0.0.0/4",      // reserved

		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", // documentation
	)
}

func within(addr netip.Addr, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if netip.MustParsePrefix(prefix).Contains(addr) {
			return true
		}
	}
	return false
}
