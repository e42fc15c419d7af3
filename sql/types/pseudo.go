package types

var (
	// Unknown is the type of a quoted literal until its context gives it one.
	Unknown = Type{&Def{
		OID: 705, Name: "unknown", SQLName: "unknown", Rep: RepText, Size: -2, Category: CategoryUnknown,
		ParseText: parseText, ParseBinary: parseTextBinary, AppendText: appendString, AppendBinary: appendString,
	}, NoMod}
	// Void is the result of a function that has none. Its value is empty text.
	Void = Type{&Def{
		OID: 2278, Name: "void", SQLName: "void", Rep: RepText, Size: 4, Category: CategoryPseudo,
		ParseText: parseVoid, ParseBinary: parseVoid, AppendText: appendString, AppendBinary: appendString,
	}, NoMod}

	// Any declares an argument that takes every type as it is.
	Any = polymorphic(2276, "any", `"any"`, 4)
	// AnyElement declares arguments and a result that share one type.
	AnyElement = polymorphic(2283, "anyelement", "anyelement", 4)
	// AnyArray declares an array of the type that AnyElement stands for.
	AnyArray = polymorphic(2277, "anyarray", "anyarray", -1)
	// AnyNonArray is an AnyElement that is not an array.
	AnyNonArray = polymorphic(2776, "anynonarray", "anynonarray", 4)
	// AnyEnum is an AnyElement that is an enum.
	AnyEnum = polymorphic(3500, "anyenum", "anyenum", 4)
	// AnyCompatible declares arguments that are converted to a common type.
	AnyCompatible = polymorphic(5077, "anycompatible", "anycompatible", 4)
	// AnyCompatibleArray declares an array of the type that AnyCompatible stands for.
	AnyCompatibleArray = polymorphic(5078, "anycompatiblearray", "anycompatiblearray", -1)
)

// Polymorphic reports whether t only stands for other types, in a function's declaration.
func (t Type) Polymorphic() bool { return t.Category == CategoryPseudo && !t.Is(Void) && !t.IsRecord() }

func polymorphic(oid uint32, name, sqlName string, size int16) Type {
	return Type{&Def{
		OID: oid, Name: name, SQLName: sqlName, Rep: RepText, Size: size, Category: CategoryPseudo,
		ParseText: refuseInput, ParseBinary: refuseInput, AppendText: appendString, AppendBinary: appendString,
	}, NoMod}
}

func parseVoid(_ *Env, _ string, out *Vector) error {
	out.Texts = append(out.Texts, "")
	return nil
}
