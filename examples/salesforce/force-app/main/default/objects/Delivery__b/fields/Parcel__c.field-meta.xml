<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Parcel__c</fullName>
    <label>Parcel Number</label>
    <length>20</length>
    <required>true</required>
    <type>Text</type>
</CustomField>
