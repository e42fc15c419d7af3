package main

import (
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Writer is what Author was before its second migration.
type Writer struct {
	ID    string `gorm:"type:uuid;default:gen_random_uuid()"`
	Email string `gorm:"size:80"`
	Alias string
	Age   int16
	Fax   string
}

type Author struct {
	ID        string            `gorm:"type:uuid;default:gen_random_uuid()"`
	Email     string            `gorm:"size:200;not null;unique;comment:Signs in with it"`
	Name      string            `gorm:"index:author_lower_name,expression:lower(name)"`
	Age       int64             `gorm:"default:18"`
	Profile   map[string]string `gorm:"type:jsonb;serializer:json;index:,type:gin"`
	CreatedAt time.Time
	DeletedAt gorm.DeletedAt `gorm:"index"`
	Books     []Book         `gorm:"constraint:OnDelete:CASCADE"`
}

type Book struct {
	ID       uint
	AuthorID string  `gorm:"type:uuid;index:for_sale,where:status = 'published';uniqueIndex:one_title"`
	Title    string  `gorm:"uniqueIndex:one_title"`
	Status   string  `gorm:"type:status;default:draft"`
	Price    float64 `gorm:"type:numeric(8,2);check:price >= 0;index:for_sale,sort:desc"`
	Keywords string  `gorm:"type:text[];default:'{}'"`
	Cover    []byte
	Tags     []Tag `gorm:"many2many:book_tags;constraint:OnDelete:CASCADE"`
}

type Tag struct {
	ID    int32
	Label string `gorm:"size:30;uniqueIndex"`
}

func ordinary(db *gorm.DB) {
	migrate(db, &Writer{})
	must(db.Create(&Writer{Email: "old@example.com", Alias: "Old", Age: 71}))
	equal(db.Migrator().RenameTable(&Writer{}, &Author{}), nil)
	equal(db.Migrator().RenameColumn(&Author{}, "alias", "name"), nil)
	equal(db.Migrator().DropColumn(&Author{}, "fax"), nil)
	must(db.Exec("CREATE TYPE status AS ENUM ('draft', 'published')"))
	migrate(db, &Author{}, &Book{}, &Tag{})
	query(db)
	transact(db)
	describe(db)
}

func query(db *gorm.DB) {
	books := []Book{{Title: "Free"}, {Title: "Cheap", Price: 1.5, Keywords: "{walk}", Tags: []Tag{{Label: "stone"}, {Label: "hill"}}}}
	must(db.Create(&Author{Email: "ada@example.com", Name: "Ada", Profile: map[string]string{"city": "Oban"}, Books: books}))
	var ada Author
	must(db.Preload("Books", "? = ANY (keywords)", "walk").Preload("Books.Tags").First(&ada, "profile ->> 'city' = ?", "Oban"))
	equal([]any{len(ada.Books), ada.Books[0].Price, ada.Books[0].Status, len(ada.Books[0].Tags)}, []any{1, 1.5, "draft", 2})
	equal(db.Model(&ada.Books[0]).Association("Tags").Replace(&Tag{Label: "moor"}), nil)
	equal(db.Model(&ada.Books[0]).Association("Tags").Count(), int64(1))

	twin := Author{Email: ada.Email, Name: "Ada L"}
	must(db.Clauses(clause.OnConflict{Columns: []clause.Column{{Name: "email"}}, DoUpdates: clause.AssignmentColumns([]string{"name"})}).Create(&twin))
	equal(twin.ID, ada.ID)
	must(db.Delete(&Author{}, "age = ?", 71))
	var names []string
	must(db.Model(&Author{}).Pluck("name", &names))
	equal(names, []string{"Ada L"})
}

func transact(db *gorm.DB) {
	cheapest := func(tx *gorm.DB, options string) (book Book) {
		must(tx.Clauses(clause.Locking{Strength: "UPDATE", Options: options}).Order("price").Take(&book))
		return book
	}
	equal(db.Transaction(func(tx *gorm.DB) error {
		free := cheapest(tx, "")
		equal([]string{free.Title, cheapest(db, "SKIP LOCKED").Title}, []string{"Free", "Cheap"})
		equal(sqlState(tx.Transaction(func(nested *gorm.DB) error { return nested.Model(&free).Update("price", -1).Error })), "23514")
		return tx.Delete(&free).Error
	}), nil)
	equal(cheapest(db, "NOWAIT").Title, "Cheap")
}

func describe(db *gorm.DB) {
	tables, err := db.Migrator().GetTables()
	equal(err, nil)
	var lines []string
	for _, table := range tables {
		columns, err := db.Migrator().ColumnTypes(table)
		equal(err, nil)
		for _, c := range columns {
			lines = append(lines, fmt.Sprintln(table, c.Name(), fmt.Sprint(c.ColumnType()), fmt.Sprint(c.Length()), fmt.Sprint(c.DecimalSize()),
				fmt.Sprint(c.Nullable()), fmt.Sprint(c.PrimaryKey()), fmt.Sprint(c.Unique()), fmt.Sprint(c.AutoIncrement()),
				fmt.Sprint(c.DefaultValue()), fmt.Sprint(c.Comment())))
		}
		indexes, err := db.Migrator().GetIndexes(table)
		equal(err, nil)
		for _, index := range indexes {
			lines = append(lines, fmt.Sprintln(table, index.Name(), slices.Sorted(slices.Values(index.Columns())), fmt.Sprint(index.Unique())))
		}
	}
	slices.Sort(lines)
	fmt.Print(lines)
}
