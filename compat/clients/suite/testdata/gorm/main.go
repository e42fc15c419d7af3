// Command gorm runs the part of GORM's scenario that its argument names. What it
// prints must be the same on both servers.
package main

import (
	"errors"
	"log"
	"os"
	"reflect"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

func main() {
	log.SetFlags(log.Lshortfile)
	db, err := gorm.Open(postgres.Open(os.Getenv("DATABASE_URL")), &gorm.Config{Logger: logger.Discard})
	equal(err, nil)
	map[string]func(*gorm.DB){"ordinary": ordinary, "big": bigObject}[os.Args[1]](db)
}

func equal(got, want any) {
	if !reflect.DeepEqual(got, want) {
		log.Panicf("got %v, want %v", got, want)
	}
}

func must(result *gorm.DB) { equal(result.Error, nil) }

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// migrate runs AutoMigrate, and then again to see that it finds nothing to change.
func migrate(db *gorm.DB, models ...any) {
	equal(db.AutoMigrate(models...), nil)
	var changes []string
	raw := db.Callback().Raw()
	equal(raw.After("gorm:raw").Register("record", func(tx *gorm.DB) { changes = append(changes, tx.Statement.SQL.String()) }), nil)
	equal(db.AutoMigrate(models...), nil)
	equal(raw.Remove("record"), nil)
	equal(changes, []string(nil))
}

type Play struct {
	Account string    `gorm:"primaryKey;size:18"`
	At      time.Time `gorm:"primaryKey"`
	Game    *string   `gorm:"index"`
	Score   *int
	TagID   *int32
	Tag     *Tag
}

func (Play) TableName() string { return "play__b" }

func bigObject(db *gorm.DB) {
	day := func(n int) time.Time { return time.Date(2025, 1, n, 0, 0, 0, 0, time.UTC) }
	migrate(db, &Play{})
	var plays, page []Play
	for n := 1; n < 10; n++ {
		plays = append(plays, Play{Account: "a", At: day(n), Game: new("go"), Score: &n})
	}
	must(db.Create(plays))
	must(db.Create(&Play{Account: "a", At: day(4), Score: new(40)}))
	must(db.Where("account = ? AND at > ?", "a", day(3)).Order("at").Limit(2).Find(&page))
	equal([]any{len(page), *page[0].Game, *page[0].Score, *page[1].Score}, []any{2, "go", 40, 5})
	must(db.Model(&page[0]).Update("game", "chess"))
	must(db.Save(&page[1]))
	equal(db.Delete(&page).RowsAffected, int64(2))
	equal(sqlState(db.Find(&page, "score = ?", 40).Error), "0A000")
}
