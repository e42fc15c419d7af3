import java.math.BigDecimal;
import java.sql.*;

/** Prints the seconds that the work named on the command line takes. */
public class Bench {
    public static void main(String[] args) throws Exception {
        Connection conn = DriverManager.getConnection(System.getProperty("url"));
        conn.setAutoCommit(false);
        long start = System.nanoTime();
        if (args[0].equals("fetch")) {
            fetch(conn);
        } else {
            insert(conn);
        }
        conn.commit();
        System.out.println((System.nanoTime() - start) / 1e9);
    }

    static void fetch(Connection conn) throws SQLException {
        PreparedStatement select = conn.prepareStatement("SELECT * FROM source");
        select.setFetchSize(10_000);
        int count = 0;
        for (ResultSet row = select.executeQuery(); row.next(); count++) {
            for (int i = 1; i <= 5; i++) {
                row.getObject(i);
            }
        }
        if (count != 1_000_000) {
            throw new AssertionError(count + " rows");
        }
    }

    static void insert(Connection conn) throws SQLException {
        PreparedStatement insert = conn.prepareStatement("INSERT INTO target VALUES (?, ?, ?, ?, ?)");
        Timestamp at = new Timestamp(System.currentTimeMillis());
        BigDecimal amount = new BigDecimal("12.34");
        for (int i = 0; i < 100_000; i++) {
            insert.setLong(1, i);
            insert.setString(2, "customer " + i);
            insert.setBigDecimal(3, amount);
            insert.setTimestamp(4, at);
            insert.setDouble(5, i / 7.0);
            insert.addBatch();
        }
        insert.executeBatch();
    }
}
