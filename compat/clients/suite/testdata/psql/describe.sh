# Prints the seconds that \d of a table takes in a new session.
psql -X -v ON_ERROR_STOP=1 -o /dev/null -c '\! date +%s.%N' -c "\\d $1" -c '\! date +%s.%N' | awk 'NR == 1 { start = $1 } NR == 2 { print $1 - start }'
