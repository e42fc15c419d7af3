<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Kind__c</fullName>
    <defaultValue>&quot;it&apos;s free&quot;</defaultValue>
    <label>Kind</label>
    <length>10</length>
    <type>Text</type>
    <unique>true</unique>
</CustomField>
