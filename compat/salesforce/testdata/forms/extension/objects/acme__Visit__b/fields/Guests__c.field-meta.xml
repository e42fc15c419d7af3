<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Guests__c</fullName>
    <defaultValue>1</defaultValue>
    <label>Guests</label>
    <precision>3</precision>
    <type>Number</type>
</CustomField>
