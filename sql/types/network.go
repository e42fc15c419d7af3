package types

import (
	"net/netip"
	"strconv"
	"strings"

	"cairn/sql/pgerr"
)

// An inet or cidr is held so that its bytes order it: the size of its address, the address
// of its network, the length of its mask, and then its own address.

const cidrOID = 650

var (
	// Inet is a host's address, and the size of its network.
	Inet = networkType(869, "inet")
	// CIDR is a network: an inet with no bits set to the right of its mask.
	CIDR = networkType(cidrOID, "cidr")
)

func networkType(oid uint32, name string) Type {
	return Type{&Def{
		OID: oid, Name: name, SQLName: name, Rep: RepText, Size: -1, Category: CategoryNetwork, Preferred: oid != cidrOID,
		ParseText: parseNetwork, ParseBinary: parseNetworkBinary, AppendText: appendNetwork, AppendBinary: appendNetworkBinary,
	}, NoMod}
}

func isCIDR(t Type) bool { return t.Underlying().OID == cidrOID }

// EncodeNetwork returns a prefix as a value of type inet.
func EncodeNetwork(prefix netip.Prefix) string {
	var space [2 + 2*16]byte
	space[0] = byte(prefix.Addr().BitLen() / 8)
	buf, _ := prefix.Masked().Addr().AppendBinary(space[:1])
	buf, _ = prefix.Addr().AppendBinary(append(buf, byte(prefix.Bits())))
	return keepCopy(buf)
}

// DecodeNetwork is the inverse of EncodeNetwork.
func DecodeNetwork(value string) netip.Prefix {
	size := int(value[0])
	address, _ := netip.AddrFromSlice(Bytes(value[2+size:]))
	return netip.PrefixFrom(address, int(value[1+size]))
}

func parseNetwork(_ *Env, input string, out *Vector) error {
	address, mask, masked := strings.Cut(input, "/")
	bits := -1
	if masked {
		written, err := strconv.ParseUint(mask, 10, 8)
		if err != nil {
			return invalidSyntax(out.Type, input)
		}
		bits = int(written)
	}
	var prefix netip.Prefix
	if !strings.Contains(address, ":") {
		prefix = parseIPv4(address, bits, isCIDR(out.Type))
	} else if host, err := netip.ParseAddr(address); err == nil && host.Zone() == "" {
		if !masked {
			bits = host.BitLen()
		}
		prefix = netip.PrefixFrom(host, bits)
	}
	switch {
	case !prefix.IsValid():
		return invalidSyntax(out.Type, input)
	case isCIDR(out.Type) && prefix != prefix.Masked():
		return pgerr.New(pgerr.InvalidTextRepresentation, `invalid cidr value: "%s"`, input).WithDetail(bitsBeyondMask)
	}
	out.Texts = append(out.Texts, EncodeNetwork(prefix))
	return nil
}

const bitsBeyondMask = "Value has bits set to right of mask."

// parseIPv4 takes negative bits for no mask. Octets may be left out at the end: in a cidr
// always, and in an inet if they lie outside the mask.
func parseIPv4(address string, bits int, cidr bool) netip.Prefix {
	var octets [4]byte
	count := 0
	if !cidr {
		address = strings.TrimSuffix(address, ".")
	}
	for part := range strings.SplitSeq(address, ".") {
		octet, err := strconv.ParseUint(part, 10, 8)
		if err != nil || count == len(octets) {
			return netip.Prefix{}
		}
		octets[count], count = byte(octet), count+1
	}
	switch {
	case bits < 0 && cidr:
		bits = classfulBits(octets[0], count)
	case bits < 0:
		bits = 32
	}
	if !cidr && bits/8 > count {
		return netip.Prefix{}
	}
	return netip.PrefixFrom(netip.AddrFrom4(octets), bits)
}

// classfulBits is the mask of an address's class, widened to all its written octets.
func classfulBits(first byte, octets int) int {
	switch {
	case first >= 240:
		return 32
	case first == 224 && octets == 1:
		return 4
	case first >= 224 || first < 128:
		return 8 * octets
	case first >= 192:
		return 8 * max(octets, 3)
	}
	return 8 * max(octets, 2)
}

// AppendAddress writes an address without a mask.
func AppendAddress(buf []byte, address netip.Addr) []byte {
	// An IPv4-compatible address ends in dotted form, as a mapped one does.
	if bytes := address.As16(); address.Is6() && [12]byte(bytes[:12]) == [12]byte{} && bytes[12]|bytes[13] != 0 {
		return netip.AddrFrom4([4]byte(bytes[12:])).AppendTo(append(buf, "::"...))
	}
	return address.AppendTo(buf)
}

// AppendPrefix writes an address, with its mask if that is asked for or is not a whole one.
func AppendPrefix(buf []byte, prefix netip.Prefix, alwaysMask bool) []byte {
	if buf = AppendAddress(buf, prefix.Addr()); !alwaysMask && prefix.IsSingleIP() {
		return buf
	}
	return strconv.AppendInt(append(buf, '/'), int64(prefix.Bits()), 10)
}

func appendNetwork(_ *Env, buf []byte, v *Vector, row int) []byte {
	return AppendPrefix(buf, DecodeNetwork(v.Text(row)), isCIDR(v.Type))
}

// The binary form is the family, the length of the mask, whether it is a cidr, the size of
// the address, and the address.
const (
	familyIPv4, familyIPv6 = 2, 3
	networkHeaderBytes     = 4
)

func appendNetworkBinary(_ *Env, buf []byte, v *Vector, row int) []byte {
	prefix, family := DecodeNetwork(v.Text(row)), byte(familyIPv6)
	if prefix.Addr().Is4() {
		family = familyIPv4
	}
	buf = append(buf, family, byte(prefix.Bits()), byte(Truth(isCIDR(v.Type))), byte(prefix.Addr().BitLen()/8))
	buf, _ = prefix.Addr().AppendBinary(buf)
	return buf
}

func parseNetworkBinary(_ *Env, input string, out *Vector) error {
	if len(input) < networkHeaderBytes {
		return checkBinarySize(input, networkHeaderBytes)
	}
	invalid := func(part string) error {
		return pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid %s in external "%s" value`, part, out.Type.Name)
	}
	family, bits, size := input[0], int(input[1]), 4
	if family == familyIPv6 {
		size = 16
	}
	switch {
	case family != familyIPv4 && family != familyIPv6:
		return invalid("address family")
	case bits > 8*size:
		return invalid("bits")
	case int(input[3]) != size:
		return invalid("length")
	}
	if err := checkBinarySize(input, networkHeaderBytes+size); err != nil {
		return err
	}
	address, _ := netip.AddrFromSlice(Bytes(input[networkHeaderBytes:]))
	prefix := netip.PrefixFrom(address, bits)
	if isCIDR(out.Type) && prefix != prefix.Masked() {
		return pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid external "cidr" value`).WithDetail(bitsBeyondMask)
	}
	out.Texts = append(out.Texts, EncodeNetwork(prefix))
	return nil
}
