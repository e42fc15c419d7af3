CREATE TABLE event__b (account__c text, seq__c int, kind__c text, score__c int, PRIMARY KEY (account__c, seq__c DESC));
INSERT INTO event__b SELECT account, seq, 'view', seq FROM unnest('{a,b,c}'::text[]) account, generate_series(1, 25) seq;
