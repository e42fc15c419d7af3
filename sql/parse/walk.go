package parse

import (
	"reflect"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
)

// Visit calls visit for the messages of type T in a tree, each before what is in it, which
// visit may change. It is several times as fast as protobuf's own reflection.
func Visit[T proto.Message](tree *pg.Node, visit func(T)) { visitValue(reflect.ValueOf(tree), visit) }

func visitValue[T proto.Message](value reflect.Value, visit func(T)) {
	switch value.Kind() {
	case reflect.Interface:
		visitValue(value.Elem(), visit)
	case reflect.Slice:
		for i := range value.Len() {
			visitValue(value.Index(i), visit)
		}
	case reflect.Pointer:
		if value.IsNil() {
			return
		}
		if message, ok := value.Interface().(T); ok {
			visit(message)
		}
		for fields, i := value.Elem(), 0; i < fields.NumField(); i++ {
			if field := fields.Field(i); field.CanInterface() {
				visitValue(field, visit)
			}
		}
	default:
	}
}
