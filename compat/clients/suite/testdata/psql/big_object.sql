\copy event__b FROM program 'printf "b,25,click,\nb,26,buy,0\n"' CSV
SELECT seq__c, kind__c, score__c FROM event__b WHERE account__c = 'b' ORDER BY seq__c DESC LIMIT 2;
\set FETCH_COUNT 1
SELECT seq__c, kind__c, score__c FROM event__b WHERE account__c = 'b' AND seq__c < 25 ORDER BY seq__c DESC LIMIT 2;
\set FETCH_COUNT 0
\set ON_ERROR_STOP 0
SELECT * FROM event__b WHERE kind__c = 'buy';
\echo :SQLSTATE
