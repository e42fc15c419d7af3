package salesforce

import (
	"archive/zip"
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"cairn/compat/clients/fuzztest"
	"cairn/sql/parse"
)

const (
	forms   = "testdata/forms"
	reading = forms + "/mdapi/objects/Reading__b.object"
)

// readMemory reads pairs of a file's name and content.
func readMemory(pairs ...string) *Project {
	var files []metadataFile
	for i := 0; i < len(pairs); i += 2 {
		files = append(files, newFile(pairs[i], pairs[i], func() (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(pairs[i+1])), nil
		}))
	}
	p := newProject()
	p.readFiles(files)
	return p
}

func planFromNothing(p *Project) *planner {
	return plan(&database{schemaExists: true, openSchema: true, objects: map[string]*object{}, relations: map[string]bool{}}, p, false)
}

func statements(t *testing.T, p *Project, err error) (sql string) {
	t.Helper()
	if err != nil || p.err() != nil {
		t.Fatal(cmp.Or(err, p.err()))
	}
	for _, step := range planFromNothing(p).steps {
		sql += step.SQL + ";\n"
	}
	return sql
}

func statementsOf(t *testing.T, path string) string {
	t.Helper()
	p, err := Read(path)
	return statements(t, p, err)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFormatsAgree(t *testing.T) {
	want := statementsOf(t, reading)
	if !strings.Contains(want, `key = '"Meter__c", "Taken_At__c" DESC'`) {
		t.Fatalf("the key is lost in\n%s", want)
	}
	for _, path := range []string{"", "/Reading__b.object-meta.xml"} {
		if got := statementsOf(t, forms+"/source/objects/Reading__b"+path); got != want {
			t.Errorf("the source format gives\n%s\nand not\n%s", got, want)
		}
	}
	plain := strings.TrimPrefix(string(must(os.ReadFile(reading))), "\ufeff")
	for name, content := range map[string]string{
		"CRLF":      strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16":    must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(plain, "UTF-8", "UTF-16", 1))),
		"formatted": strings.NewReplacer("<type>", "<type\n  >\n  ", "</length>", " <!-- characters --></length>").Replace(plain),
		"prefixed":  strings.NewReplacer("</", "</sf:", "<?", "<?", "<", "<sf:", "xmlns", "xmlns:sf").Replace(plain),
	} {
		if got := statements(t, readMemory("Reading__b.object", content), nil); got != want {
			t.Errorf("%s gives\n%s", name, got)
		}
	}
}

func writeZip(t *testing.T, fill func(add func(name string, content []byte))) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	fill(func(name string, content []byte) { must(must(archive.Create(name)).Write(content)) })
	path := filepath.Join(t.TempDir(), "project.ZIP")
	if err := cmp.Or(archive.Close(), os.WriteFile(path, packed.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestZipReadsAsItsFolder(t *testing.T) {
	for folder, separator := range map[string]string{forms: `\`, forms + "/source/objects/Reading__b": "/"} {
		path := writeZip(t, func(add func(string, []byte)) {
			add("__MACOSX/objects/._Reading__b.object", []byte{0, 5, 22, 7})
			add(".sfdx/objects/Stale__b.object", []byte("<CustomObject/>"))
			err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					add(strings.ReplaceAll(name, "/", separator), must(os.ReadFile(filepath.Join(folder, name))))
				}
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
		})
		if got, want := statementsOf(t, path), statementsOf(t, folder); got != want {
			t.Errorf("the zip of %s gives\n%s\nand not\n%s", folder, got, want)
		}
	}
}

func TestPathsThatCannotBeImported(t *testing.T) {
	large := writeZip(t, func(add func(string, []byte)) { add("Large__b.object", make([]byte, maxFileBytes+1)) })
	notZip := filepath.Join(t.TempDir(), "text.zip")
	if err := os.WriteFile(notZip, []byte("text"), 0o666); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		large:                              "Large__b.object: the file is larger than 32 MB",
		notZip:                             "text.zip: zip: not a valid zip file",
		forms + "/absent":                  "no such file",
		forms + "/mdapi/package.xml":       "has no big object",
		forms + "/source/objects/Guide__c": "has no big object",
	} {
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, and not %q", path, err, want)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	object := func(body string) string { return "<CustomObject>" + body + "</CustomObject>" }
	field := func(body string) string { return "<fields><fullName>A__c</fullName>" + body + "</fields>" }
	index := func(name, body string) string {
		return field("<type>Url</type>") + "<indexes><fullName>" + name + "</fullName>" + body + "</indexes>"
	}
	const entry = "<fields><name>A__c</name></fields>"
	for want, content := range map[string]string{
		"the file has no <CustomObject>":               "",
		"line 2: the file is not well-formed XML":      "<CustomObject>\n<label>",
		"invalid UTF-8":                                object("<label>caf\xe9</label>"),
		"invalid character entity &secret;":            `<!DOCTYPE a [<!ENTITY secret "x">]>` + object("<label>&secret;</label>"),
		"has <Profile> where <CustomObject> belongs":   "<Profile/>",
		"comes after the end":                          object("") + object(""),
		"within each other":                            object(strings.Repeat("<a>", maxDepth)),
		`<deploymentStatus> is "Live"`:                 object("<deploymentStatus>Live</deploymentStatus>"),
		"<fullName> is missing":                        object("<fields><type>Url</type></fields>"),
		"longer than 63 bytes":                         object("<fields><fullName>" + strings.Repeat("a", 64) + "</fullName></fields>"),
		"a character that cannot be seen":              object("<fields><fullName>A\u200b__c</fullName></fields>"),
		"field A__c: <type> is missing":                object(field("")),
		`<type> is "Checkbox"`:                         object(field("<type>Checkbox</type>")),
		`<type> is given twice, as "Url" and "Email"`:  object(field("<type>Url</type><type>Email</type>")),
		"<length> is missing":                          object(field("<type>Text</type>")),
		`<length> is "1,000"`:                          object(field("<type>Text</type><length>1,000</length>")),
		`<scale> is "3", and must be`:                  object(field("<type>Number</type><precision>2</precision><scale>3</scale>")),
		`<required> is "yes"`:                          object(field("<required>yes</required>")),
		"cannot have a <formula>":                      object(field("<formula>1</formula>")),
		`<defaultValue> is the formula "$User.Email"`:  object(field("<type>Email</type><defaultValue>$User.Email</defaultValue>")),
		"field A__c is defined otherwise in X__b":      object(field("<type>Url</type>") + field("<type>Phone</type>")),
		"the index has 0 <fields>":                     object(index("I", "")),
		"has no <name>":                                object(index("I", "<fields/>")),
		`has field "A__c" twice`:                       object(index("I", entry+entry)),
		`<sortDirection> of "A__c" is "up"`:            object(index("I", "<fields><name>A__c</name><sortDirection>up</sortDirection></fields>")),
		"a big object has one index":                   object(index("I", entry) + index("J", entry)),
		`has field "B__c", which X__b does not define`: object(index("I", "<fields><name>B__c</name></fields>")),
	} {
		expectFault(t, want, "X__b.object", content)
	}
	expectFault(t, "another status, label or description in X__b.object",
		"X__b.object", object("<label>One</label>"), "X__b/X__b.object-meta.xml", object("<label>Two</label>"))

	set := func(body string) string { return "<PermissionSet>" + body + "</PermissionSet>" }
	const listed = "<fieldPermissions><field>X__b.A__c</field></fieldPermissions>"
	readable := strings.Replace(listed, "<field>", "<readable>true</readable><field>", 1)
	expectFault(t, "has no <object>", "S.permissionset", set("<objectPermissions/>"))
	expectFault(t, "must be Object.Field", "S.permissionset", set("<fieldPermissions><field>A__c</field></fieldPermissions>"))
	expectFault(t, "listed twice", "S.permissionset", set(listed+readable))
	expectFault(t, "defined otherwise in S.permissionset", "S.permissionset", set(listed), "b/S.permissionset-meta.xml", set(readable))
}

// expectFault wants the fault to be laid at the last of the files.
func expectFault(t *testing.T, want string, pairs ...string) {
	t.Helper()
	p := readMemory(pairs...)
	err := cmp.Or(p.err(), planFromNothing(p).err())
	if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "\n"+pairs[len(pairs)-2]+": ") {
		t.Errorf("got %v, and not %q", err, want)
	}
}

// expectOneStatementEach shows that nothing from a file has escaped its quotes.
func expectOneStatementEach(t *testing.T, p *Project) {
	if p.err() != nil {
		return
	}
	for _, step := range planFromNothing(p).steps {
		if parsed, err := parse.Parse(step.SQL); err != nil || len(parsed) != 1 {
			t.Errorf("%s is %d statements: %v", step.SQL, len(parsed), err)
		}
	}
}

// FuzzMetadata reads an object in either format with a permission set, or else a zip.
func FuzzMetadata(f *testing.F) {
	text := func(name string) string { return string(must(os.ReadFile(forms + name))) }
	const source = "/source/objects/Reading__b/"
	set := text("/mdapi/permissionsets/Surveyor.permissionset")
	f.Add("Reading", text("/mdapi/objects/Reading__b.object"), "", "", set)
	f.Add("Reading", text(source+"Reading__b.object-meta.xml"), text(source+"fields/Meter__c.field-meta.xml"), text(source+"indexes/By_Time.indexe-meta.xml"), set)
	f.Add(`a"'`, "<CustomObject><label>';--</label></CustomObject>", "", "", "<PermissionSet/>")
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	if err := cmp.Or(archive.AddFS(os.DirFS(forms+source)), archive.Close()); err != nil {
		f.Fatal(err)
	}
	f.Add("", packed.String(), "", "", "")
	f.Fuzz(func(t *testing.T, name, object, field, index, set string) {
		// A zip can unpack to a thousand times its size.
		defer fuzztest.Budget{BaseBytes: 8 << 20, BytesPerByte: 16 << 10}.Start(t, len(name+object+field+index+set))()
		folder := name + "__b/"
		if archive, err := zip.NewReader(strings.NewReader(object), int64(len(object))); err == nil {
			p := newProject()
			p.readFiles(listZip(archive, "project.zip"))
			expectOneStatementEach(t, p)
		} else if field == "" {
			expectOneStatementEach(t, readMemory(name+"__b.object", object, name+".permissionset", set))
		} else {
			expectOneStatementEach(t, readMemory(folder+name+"__b.object-meta.xml", object, folder+"fields/Meter__c.field-meta.xml", field,
				folder+"indexes/By_Time.index-meta.xml", index, name+".permissionset-meta.xml", set))
		}
	})
}
