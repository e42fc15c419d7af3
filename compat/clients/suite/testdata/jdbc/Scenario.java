import java.io.StringReader;
import java.io.StringWriter;
import java.sql.*;
import java.util.*;
import org.postgresql.PGConnection;
import org.postgresql.ds.PGConnectionPoolDataSource;

public class Scenario {
    static final String URL = System.getProperty("url");
    /** The driver prepares a statement on the server at its fifth run, and then turns to binary. */
    static final int RUNS = 7;
    static Connection conn;

    public static void main(String[] args) throws Exception {
        conn = DriverManager.getConnection(URL);
        if (args[0].equals("big")) {
            bigObject();
            return;
        }
        metadata();
        everyType();
        batches();
        fetchSize();
        survivesAlterTable();
        updatableResults();
        copy();
        cancel();
        poolReset();
    }

    static void metadata() throws Exception {
        execute("""
                CREATE SCHEMA shop;
                CREATE TABLE shop.part (id int GENERATED ALWAYS AS IDENTITY, line serial, code varchar(8) DEFAULT 'x' UNIQUE,
                    item int REFERENCES item ON DELETE CASCADE DEFERRABLE, twice int GENERATED ALWAYS AS (line * 2) STORED,
                    PRIMARY KEY (line, id));
                CREATE INDEX ON shop.part (item DESC, lower(code)) INCLUDE (twice) WHERE item > 0;
                CREATE MATERIALIZED VIEW shop.total AS SELECT count(*) FROM shop.part;
                COMMENT ON TABLE shop.part IS 'Parts'; COMMENT ON COLUMN shop.part.code IS 'A code'""");
        DatabaseMetaData meta = conn.getMetaData();
        show(List.of(meta.getDatabaseMajorVersion(), meta.getMaxColumnNameLength(), meta.getMaxColumnsInIndex(),
                meta.getDefaultTransactionIsolation(), conn.getSchema(), new TreeSet<>(List.of(meta.getSQLKeywords().split(",")))));
        show(meta.getCatalogs());
        show(meta.getSchemas());
        for (String schema : List.of("public", "shop")) {
            show(meta.getTables(null, schema, "%", null));
            show(meta.getColumns(null, schema, "%", "%"));
            show(meta.getTablePrivileges(null, schema, "%"));
        }
        show(meta.getPrimaryKeys(null, "shop", "part"));
        show(meta.getImportedKeys(null, "shop", "part"));
        show(meta.getExportedKeys(null, "public", "item"));
        show(meta.getBestRowIdentifier(null, "shop", "part", DatabaseMetaData.bestRowSession, false));
        show(meta.getColumnPrivileges(null, "shop", "part", "code"));
        show(rows(meta.getIndexInfo(null, "shop", "part", false, true), "CARDINALITY", "PAGES"));
        show(meta.getUDTs(null, "public", "%", null));
        show(meta.getFunctions(null, "public", "%"));
        show(meta.getProcedures(null, "public", "%"));
        Set<String> used = new HashSet<>();
        for (ResultSet columns = meta.getColumns(null, "public", "every", "%"); columns.next(); ) {
            used.add(columns.getString("TYPE_NAME"));
        }
        show(rows(meta.getTypeInfo()).stream().filter(type -> used.contains(type.get(0))).map(Object::toString).sorted().toList());
    }

    static void everyType() throws Exception {
        PreparedStatement select = conn.prepareStatement("SELECT * FROM every ORDER BY id");
        ResultSetMetaData meta = select.getMetaData();
        int width = meta.getColumnCount();
        PreparedStatement insert = conn.prepareStatement("INSERT INTO echo VALUES (?" + ", ?".repeat(width - 1) + ")");
        ParameterMetaData parameters = insert.getParameterMetaData();
        for (int i = 1; i <= width; i++) {
            show(List.of(meta.getColumnName(i), meta.getTableName(i), meta.getColumnTypeName(i), meta.getPrecision(i), meta.getScale(i),
                    meta.isNullable(i), meta.isAutoIncrement(i), parameters.getParameterTypeName(i)));
        }
        for (int run = 0; run < RUNS; run++) {
            execute("TRUNCATE echo");
            for (ResultSet row = select.executeQuery(); row.next(); insert.execute()) {
                for (int i = 1; i <= width; i++) {
                    // The default classes for these lose a part of the value, or name another type.
                    switch (meta.getColumnName(i)) {
                        case "clock" -> insert.setObject(i, row.getObject(i, java.time.LocalTime.class));
                        case "clocktz" -> insert.setObject(i, row.getObject(i, java.time.OffsetTime.class));
                        case "mood", "letter" -> insert.setObject(i, row.getString(i), Types.OTHER);
                        default -> insert.setObject(i, row.getObject(i));
                    }
                }
            }
            expect(query("TABLE mismatch"), "[]");
        }
    }

    static void batches() throws Exception {
        try (Connection rewriting = DriverManager.getConnection(URL + "&reWriteBatchedInserts=true")) {
            insertItems(rewriting, 0, 500);
        }
        insertItems(conn, 500, 1000);
        failsWith("23505", () -> insertItems(conn, -3, 1));
        expect(query("SELECT count(*) FROM item"), "[[1000]]");
        PreparedStatement parts = conn.prepareStatement("INSERT INTO shop.part (code) VALUES (?)", Statement.RETURN_GENERATED_KEYS);
        for (String code : List.of("a", "b")) {
            parts.setString(1, code);
            parts.addBatch();
        }
        expect(Arrays.toString(parts.executeBatch()), "[1, 1]");
        show(parts.getGeneratedKeys());
    }

    static void insertItems(Connection through, int first, int end) throws SQLException {
        PreparedStatement insert = through.prepareStatement("INSERT INTO item VALUES (?, ?)");
        for (int id = first; id < end; id++) {
            insert.setInt(1, id);
            insert.setString(2, "item " + id);
            insert.addBatch();
        }
        insert.executeBatch();
    }

    static void fetchSize() throws Exception {
        conn.setAutoCommit(false);
        conn.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        Statement statement = conn.createStatement();
        statement.setFetchSize(64);
        ResultSet open = statement.executeQuery("SELECT id FROM item ORDER BY id");
        Savepoint savepoint = conn.setSavepoint();
        execute("DELETE FROM item");
        expect(rows(open).size(), "1000");
        conn.rollback(savepoint);
        conn.commit();
        conn.setAutoCommit(true);
    }

    static void survivesAlterTable() throws Exception {
        PreparedStatement select = conn.prepareStatement("SELECT * FROM item WHERE id = ?");
        select.setInt(1, 7);
        for (String change : List.of("ADD extra int DEFAULT 3", "ALTER extra TYPE text", "DROP extra")) {
            for (int run = 0; run < RUNS; run++) {
                select.executeQuery().close();
            }
            execute("ALTER TABLE item " + change);
            show(select.executeQuery());
        }
    }

    static void updatableResults() throws Exception {
        ResultSet row = conn.createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_UPDATABLE)
                .executeQuery("SELECT id, label FROM item WHERE id = 7");
        row.next();
        row.updateString("label", "edited");
        row.updateRow();
        expect(query("SELECT {fn ucase(label)} FROM item WHERE id = 7"), "[[EDITED]]");
    }

    static void copy() throws Exception {
        execute("TRUNCATE echo");
        StringWriter data = new StringWriter();
        conn.unwrap(PGConnection.class).getCopyAPI().copyOut("COPY every TO STDOUT CSV", data);
        expect(conn.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY echo FROM STDIN CSV", new StringReader(data.toString())), "3");
        expect(query("TABLE mismatch"), "[]");
    }

    static void cancel() throws Exception {
        Statement statement = conn.createStatement();
        statement.setQueryTimeout(1);
        failsWith("57014", () -> statement.execute("SELECT pg_sleep(60)"));
        expect(conn.isValid(60), "true");
    }

    static void poolReset() throws Exception {
        PGConnectionPoolDataSource source = new PGConnectionPoolDataSource();
        source.setUrl(URL);
        javax.sql.PooledConnection pooled = source.getPooledConnection();
        for (int i = 0; i < 2; i++) {
            try (Connection used = pooled.getConnection()) {
                used.createStatement().execute("CREATE TEMP TABLE scratch ()");
                used.createStatement().execute("DISCARD ALL");
            }
        }
        pooled.close();
    }

    static void bigObject() throws Exception {
        DatabaseMetaData meta = conn.getMetaData();
        expect(rows(meta.getTables(null, "public", "event%", new String[] {"TABLE"})).size(), "1");
        expect(rows(meta.getPrimaryKeys(null, "public", "event__b")).stream().map(key -> key.get(3)).toList(), "[account__c, seq__c]");
        PreparedStatement merge = conn.prepareStatement("INSERT INTO event__b (account__c, seq__c, kind__c) VALUES ('b', ?, 'click')");
        for (int seq : List.of(25, 26)) {
            merge.setInt(1, seq);
            merge.addBatch();
        }
        merge.executeBatch();
        PreparedStatement select = conn.prepareStatement(
                "SELECT seq__c, kind__c, score__c FROM event__b WHERE account__c = ? AND seq__c < ? ORDER BY seq__c DESC LIMIT 10");
        select.setString(1, "b");
        select.setInt(2, 100);
        List<List<List<String>>> pages = new ArrayList<>();
        for (List<List<String>> page; !(page = rows(select.executeQuery())).isEmpty(); pages.add(page)) {
            select.setLong(2, Long.parseLong(page.get(page.size() - 1).get(0)));
        }
        expect(pages.stream().map(List::size).toList(), "[10, 10, 6]");
        expect(pages.get(0).subList(0, 2), "[[26, click, null], [25, click, 25]]");
        failsWith("0A000", () -> query("SELECT * FROM event__b WHERE kind__c = 'click'"));
    }

    static void execute(String statements) throws SQLException {
        conn.createStatement().execute(statements);
    }

    static List<List<String>> query(String text) throws SQLException {
        return rows(conn.createStatement().executeQuery(text));
    }

    static List<List<String>> rows(ResultSet result, String... without) throws SQLException {
        List<List<String>> rows = new ArrayList<>();
        ResultSetMetaData meta = result.getMetaData();
        while (result.next()) {
            List<String> row = new ArrayList<>();
            for (int i = 1; i <= meta.getColumnCount(); i++) {
                if (!List.of(without).contains(meta.getColumnLabel(i).toUpperCase())) {
                    row.add(result.getString(i));
                }
            }
            rows.add(row);
        }
        return rows;
    }

    static void show(ResultSet result) throws SQLException {
        rows(result).forEach(System.out::println);
    }

    static void show(List<?> values) {
        System.out.println(values);
    }

    static void expect(Object got, String want) {
        if (!got.toString().equals(want)) {
            throw new AssertionError("got " + got + ", want " + want);
        }
    }

    interface Action {
        void run() throws SQLException;
    }

    static void failsWith(String state, Action action) throws SQLException {
        try {
            action.run();
        } catch (SQLException error) {
            if (state.equals(error.getSQLState())) {
                return;
            }
            throw error;
        }
        throw new AssertionError("no error " + state);
    }
}
