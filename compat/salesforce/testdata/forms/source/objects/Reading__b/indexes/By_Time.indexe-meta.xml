<?xml version="1.0" encoding="UTF-8"?>
<Index xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>By_Time</fullName>
    <fields>
        <name>Meter__c</name>
        <sortDirection>ASC</sortDirection>
    </fields>
    <fields>
        <name>Taken_At__c</name>
        <sortDirection>DESC</sortDirection>
    </fields>
</Index>
