package catalog

import (
	"strings"
	"testing"
)

func FuzzGrantText(f *testing.F) {
	f.Add("Support_Agent", uint16(MaySelect|MayInsert), uint16(MaySelect))
	f.Add(`a "b"=c/d`, uint16(AnyPrivilege), uint16(MayMaintain))
	f.Add(`"`, uint16(MayUse), uint16(0))
	f.Fuzz(func(t *testing.T, name string, privileges, options uint16) {
		const oid = 20000
		if name == "" || New().RoleNamed(name) != nil || strings.Contains(name, "\x00") {
			name = "plain"
		}
		c := Of(Objects{Roles: append(BuiltinRoles(), &Role{OID: oid, Name: name})})
		held := Privileges(privileges) & AnyPrivilege
		want := Grant{Grantee: oid, Grantor: oid, Privileges: held, Options: Privileges(options) & held}
		if got, err := c.ParseGrant(c.GrantText(want)); got != want || err != nil {
			t.Errorf("%s reads back as %+v, %v", c.GrantText(want), got, err)
		}
		if g, err := c.ParseGrant(name); err == nil && g.Options&^g.Privileges != 0 {
			t.Errorf("%q has an option without its privilege", name)
		}
	})
}
